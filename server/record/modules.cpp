#include "server/record/modules.hpp"

#include <algorithm>
#include <cstdio>

#include "server/api/runtime.hpp"
#include "server/platform/loader.hpp"
#include "server/platform/signals.hpp"
#include "server/platform/spare_stack.hpp"

namespace kymo::server {
namespace {

struct Module {
  uint64_t start;
  uint64_t end;
  uint64_t bias;
  const char* text;
};

constinit List<Module>* known_modules = nullptr;

/// The mutex of `Sites` also guards the modules, since it is held across a fork.
Mutex& mutex() {
  return this_thread.recording->sites.mutex();
}

constinit std::atomic<bool> are_modules_stale = false;

const Module* find_module(uintptr_t address) {
  const Module* found = std::find_if(known_modules->begin(), known_modules->end(),
                                     [&](const Module& each) { return address - each.start < each.end - each.start; });
  return found != known_modules->end() ? found : nullptr;
}

void read_module(uintptr_t address) {
  const auto keep = [&](const Observation& mapping) {
    for (Module& known : *known_modules) {
      if (known.start != known.end || known.text != mapping.text) continue;
      known = {mapping.addresses[0], mapping.addresses[1], mapping.addresses[2], known.text};
      return;
    }
    if (auto* text = static_cast<char*>(map_memory(mapping.text.size() + 1))) {
      std::copy(mapping.text.begin(), mapping.text.end(), text);
      known_modules->push({mapping.addresses[0], mapping.addresses[1], mapping.addresses[2], text});
    }
  };
  observe_module_at(address, keep);
}

}  // namespace

ModuleAddress to_module_address(uintptr_t address, uintptr_t code) {
  const Lock lock(mutex());
  if (known_modules == nullptr) known_modules = create<List<Module>>();
  if (known_modules == nullptr) return {.address = address};
  if (are_modules_stale.exchange(false)) {
    for (Module& module : *known_modules) module.end = module.start;  // its text may be in use, and may be needed again
  }
  if (find_module(code) == nullptr && may_use(Feature::reading_files)) on_spare_stack([&] { read_module(code); });
  const Module* module = find_module(code);
  if (module == nullptr) return {.address = address};
  return {module->text, std::strchr(module->text, ' ') + 1, address - module->bias};
}

uint32_t add_site(const ModuleAddress& location, const char* unit) {
  const char* slash = std::strrchr(location.path, '/');
  char name[300];
  std::snprintf(name, sizeof name, "[%.255s+0x%lx]", slash != nullptr ? slash + 1 : location.path, location.address);
  return this_thread.recording->sites.add(
      SiteRecord{.name = name, .unit = unit, .module = location.module, .address = location.address});
}

uint32_t add_address_site(uintptr_t address, uintptr_t code, const char* unit) {
  const SignalGuard signal_guard;
  return site_of(add_site(to_module_address(address, code), unit));
}

void forget_modules() {
  are_modules_stale = true;
}

}  // namespace kymo::server
