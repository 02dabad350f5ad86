#include "server/function_table.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "server/function_filter.hpp"
#include "server/runtime.hpp"

namespace kymo::server {
namespace {

constinit FunctionEntry no_entry{};
constexpr FunctionTable kEmptyTable{0, &no_entry};

struct Module {
  uint64_t start;
  uint64_t end;
  uint64_t bias;
  const char* text;
};

struct Functions {
  explicit Functions(const Settings& settings) : filter(settings) {}

  FunctionFilter filter;
  List<Module> modules;
  size_t count = 0;
};

constinit Mutex mutex;
constinit Functions* functions = nullptr;

const Module* module_at(uintptr_t address) {
  const auto find = [&] {
    const Module* found = std::find_if(functions->modules.begin(), functions->modules.end(), [&](const Module& each) {
      return address - each.start < each.end - each.start;
    });
    return found != functions->modules.end() ? found : nullptr;
  };
  if (find() != nullptr) return find();
  const auto keep = [&](const Observation& mapping) {
    if (const char* text = strndup(mapping.text.data(), mapping.text.size()))
      functions->modules.push({mapping.addresses[0], mapping.addresses[1], mapping.addresses[2], text});
  };
  sources::visit_code(getpid(), [&](const sources::CodeRange& range) {
    if (address - range.start < range.end - range.start) sources::observe_code(getpid(), range, 0, keep);
  });
  return find();
}

Symbol word_for(uintptr_t function) {
  const Module* module = module_at(function);
  const char* path = module != nullptr ? std::strchr(module->text, ' ') + 1 : "";
  const uint64_t address = function - (module != nullptr ? module->bias : 0);
  if (!functions->filter.wants(path, address)) return 0;
  const char* slash = std::strrchr(path, '/');
  char name[300];
  std::snprintf(name, sizeof name, "[%.255s+0x%lx]", slash != nullptr ? slash + 1 : path, address);
  Recording& recording = *this_thread.recording;
  return recording.sites.add(
             SiteRecord{.name = name, .module = module != nullptr ? module->text : "", .address = address}) |
         KYMO_BEGIN_KIND_ | KYMO_SCOPED_ | (recording.settings.min_duration != 0 ? kTentative : 0);
}

void put(const FunctionTable& table, uintptr_t place, uint32_t offset, Symbol word) {
  FunctionEntry& entry = table.find(place);
  entry.offset = offset;
  entry.word = word;
  entry.place.store(place, std::memory_order_release);
}

/// The old table stays, since other threads may be reading it.
bool make_room() {
  const FunctionTable& old = *function_table.load();
  if (4 * (functions->count + 1) <= old.mask) return true;
  const size_t size = std::max<size_t>(2 * (old.mask + 1), 1024);
  auto* table = static_cast<FunctionTable*>(map_memory(sizeof(FunctionTable) + size * sizeof(FunctionEntry)));
  if (table == nullptr) return false;
  *table = {size - 1, reinterpret_cast<FunctionEntry*>(table + 1)};
  for (const FunctionEntry& entry : std::span(old.entries, old.mask + 1)) {
    if (entry.place != 0) put(*table, entry.place, entry.offset, entry.word);
  }
  function_table = table;
  return true;
}

}  // namespace

constinit std::atomic<const FunctionTable*> function_table = &kEmptyTable;

const FunctionEntry* add_function(uintptr_t place, uintptr_t function, uint32_t offset) {
  const Lock lock(mutex);
  if (functions == nullptr) {
    functions = create<Functions>(this_thread.recording->settings);
    if (functions == nullptr) return nullptr;
    const auto unlock = [] { mutex.unlock(); };
    pthread_atfork([] { mutex.lock(); }, unlock, unlock);
  }
  if (function_table.load()->find(place).place == 0) {
    if (!make_room()) return nullptr;
    put(*function_table.load(), place, offset, word_for(function));
    ++functions->count;
  }
  return &function_table.load()->find(place);
}

}  // namespace kymo::server
