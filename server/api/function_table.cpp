#include "server/api/function_table.hpp"

#include <algorithm>

#include "server/api/function_filter.hpp"
#include "server/api/runtime.hpp"
#include "server/record/modules.hpp"

namespace kymo::server {
namespace {

constinit FunctionEntry no_entry{};
constexpr FunctionTable kEmptyTable{0, &no_entry};

struct Functions {
  explicit Functions(const Settings& settings) : filter(settings) {}

  FunctionFilter filter;
  size_t count = 0;
};

constinit Functions* functions = nullptr;

Symbol word_for(uintptr_t function) {
  const ModuleAddress entry = to_module_address(function, function);
  if (!functions->filter.wants(entry.path, entry.address)) return 0;
  return add_site(entry) | KYMO_BEGIN_KIND_ | KYMO_SCOPED_ |
         (this_thread.recording->settings.min_duration != 0 ? kTentative : 0);
}

void put(const FunctionTable& table, uintptr_t hook_return, uint32_t offset, Symbol word) {
  FunctionEntry& entry = table.find(hook_return);
  entry.offset = offset;
  entry.word = word;
  entry.hook_return.store(hook_return, std::memory_order_release);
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
    if (entry.hook_return != 0) put(*table, entry.hook_return, entry.offset, entry.word);
  }
  function_table = table;
  return true;
}

}  // namespace

constinit std::atomic<const FunctionTable*> function_table = &kEmptyTable;

const FunctionEntry* add_function(uintptr_t hook_return, uintptr_t function, uint32_t offset) {
  const Lock lock(function_table_mutex);
  if (functions == nullptr) functions = create<Functions>(this_thread.recording->settings);
  if (functions == nullptr) return nullptr;
  if (function_table.load()->find(hook_return).hook_return == 0) {
    if (!make_room()) return nullptr;
    put(*function_table.load(), hook_return, offset, word_for(function));
    ++functions->count;
  }
  return &function_table.load()->find(hook_return);
}

}  // namespace kymo::server
