// Finds the allocators among the loaded libraries, and puts hooks on all of their entry points.
#pragma once

#include "server/platform/linux/unwinding/loaded_module.hpp"
#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {

/// Whether the module is a library that exports an allocator which has no hooks yet. The C++ runtime is none, since its
/// `new` calls malloc. Nor is the program: it calls an allocator of its own directly, so only some frees would be seen.
bool is_unhooked_allocator(const LinkedModule& module);

/// Hooks each entry point that the module defines. A function that has one of the `exported` hooks keeps that, so that
/// its address is the same under every look-up. Returns false if some calls will not be seen.
bool hook_allocator(const LinkedModule& module, std::span<const Redirection> exported);

}  // namespace kymo::hooks
