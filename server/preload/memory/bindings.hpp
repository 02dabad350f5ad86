// Hooks that are made at run time, each for one function of one allocator. A process may have several allocators, and a
// call must reach the very one that the loader chose for it.
#pragma once

#include <cstddef>

#include "server/platform/linux/unwinding/loaded_module.hpp"
#include "server/preload/memory/entry_points.hpp"
#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {

struct Binding {
  uintptr_t function = 0;
  const EntryPoint* entry = nullptr;
  /// For a free, the address of its `plain_free`. For mi_heap_destroy, that of mi_heap_visit_blocks. It may be 0.
  uintptr_t helper = 0;
  AddressRange allocator;
};

/// The C library, jemalloc, tcmalloc and mimalloc together need about 160.
constexpr size_t kMostBindings = 320;

/// Returns the address of a hook that calls `binding.function` and records what that does, or 0 if none is left.
uintptr_t bind_hook(const Binding& binding);

/// Frees the hooks of allocators that have been unloaded. That includes any allocator that used to lie at `newcomer`,
/// the range of a newly loaded module.
void unbind_unloaded(AddressRange newcomer);

}  // namespace kymo::hooks
