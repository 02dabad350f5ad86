#include "server/preload/memory/allocators.hpp"

#include <algorithm>
#include <array>

#include "server/preload/memory/bindings.hpp"

namespace kymo::hooks {
namespace {

bool is_program(const LinkedModule& module) {
  std::optional<bool> is_first;
  visit_modules([&](const LinkedModule& each) {
    if (!is_first) is_first = each.range().start == module.range().start;
  });
  return is_first.value_or(false);
}

uintptr_t helper_of(const LinkedModule& module, const EntryPoint& entry) {
  if (entry.operation == Operation::destroy_heap) return module.find_function("mi_heap_visit_blocks");
  return module.find_function(entry.plain_free != nullptr ? entry.plain_free : entry.name);
}

}  // namespace

bool is_unhooked_allocator(const LinkedModule& module) {
  constexpr std::array kSigns{"malloc", "mallocx", "tc_malloc", "mi_malloc"};
  const auto defines = [&](const char* name) { return module.range().contains(module.find_function(name)); };
  return std::ranges::any_of(kSigns, defines) && !is_program(module) &&
         module.range().start != LinkedModule::own().range().start;
}

bool hook_allocator(const LinkedModule& module, std::span<const Redirection> exported) {
  unbind_unloaded(module.range());
  // This is static because a thread that opens a plugin may have little stack. The loader runs one such at a time.
  static constinit std::array<Redirection, kMostBindings> redirections{};
  size_t count = 0;
  for (const EntryPoint& entry : entry_points()) {
    const uintptr_t function = module.find_function(entry.name);
    const auto hook_in = [&](std::span<const Redirection> known) {
      const auto found = std::ranges::find(known, function, &Redirection::function);
      return found != known.end() ? found->hook : 0;
    };
    if (!module.range().contains(function) || hook_in({redirections.data(), count}) != 0) continue;
    uintptr_t hook = hook_in(exported);
    if (hook == 0) hook = bind_hook({function, &entry, helper_of(module, entry), module.range()});
    if (hook == 0) {
      unbind_unloaded(module.range());
      return false;
    }
    redirections[count++] = {function, hook};
  }
  const std::span<const Redirection> all(redirections.data(), count);
  return module.redirect_exports(all) && rebind_imports(all);
}

}  // namespace kymo::hooks
