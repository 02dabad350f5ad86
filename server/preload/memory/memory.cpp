// libkymo-memory.so: stands in for the malloc family, and passes each call on to the allocator that comes after it.
// Calls that do not come this way, such as those to an allocator's own `operator new`, are hooked in allocators.cpp.
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "common/format/hook_variables.hpp"
#include "server/preload/memory/allocators.hpp"
#include "server/preload/memory/blocks.hpp"

namespace kymo::hooks {
namespace {

constinit Next<void*(size_t)> next_malloc("malloc");
constinit Next<void*(size_t, size_t)> next_calloc("calloc");
constinit Next<void*(void*, size_t)> next_realloc("realloc");
constinit Next<void(void*)> next_free("free");
constinit Next<int(void**, size_t, size_t)> next_posix_memalign("posix_memalign");
constinit Next<void*(size_t, size_t)> next_aligned_alloc("aligned_alloc");
constinit Next<void*(size_t, size_t)> next_memalign("memalign");
constinit Next<void*(size_t)> next_valloc("valloc");
constinit Next<void*(size_t)> next_pvalloc("pvalloc");

constinit bool are_hooks_missing = false;

constinit bool has_begun = false;
constinit bool has_constructor_run = false;

void hook_if_allocator(const LinkedModule& module) {
  if (!is_unhooked_allocator(module)) return;
  const LinkedModule own = LinkedModule::own();
  hook_code = own.range();
  // Each must be found before its symbol is redirected, or its hook would find itself.
  const auto exported = [&](auto&... each) { return std::array{redirection_of(each, own)...}; }(
                            next_malloc, next_calloc, next_realloc, next_free, next_posix_memalign, next_aligned_alloc,
                            next_memalign, next_valloc, next_pvalloc);
  if (hook_allocator(module, exported)) return;
  are_hooks_missing = true;
  report_missing_hooks();
}

void begin_once() {
  if (std::exchange(has_begun, true)) return;
  // Looking for a symbol takes a lock that must not be taken while the modules are being visited.
  List<LinkedModule> modules;
  visit_modules([&](const LinkedModule& module) { modules.push(module); });
  for (const LinkedModule& module : modules) hook_if_allocator(module);
  sample_interval = number_in_variable(kMemorySampleVariable, 0);
  start_tracing();
  if (are_hooks_missing) report_missing_hooks();
}

/// A preloaded library's constructor runs after those of the program's libraries, so tracing begins with the first of
/// those. The C++ runtime and the allocators are left out: their reserves would be a leak in every program.
void before_early_constructors(const LinkedModule& module) {
  const bool is_runtime = module.find_function("__cxa_allocate_exception") != 0 || module.find_function("malloc") != 0;
  kymo_is_in_hook_v1 = false;
  // The environment is set once the C library has started.
  if (!is_runtime && environ != nullptr) begin_once();
  kymo_is_in_hook_v1 = is_runtime;  // until the next library starts
}

__attribute__((constructor)) void start() {
  has_constructor_run = true;
  kymo_is_in_hook_v1 = false;
  begin_once();
}

/// The allocator runs under a HookGuard, since it may implement one of its functions by calling another. `next` is null
/// only for the loader's own allocations during the look-up, and the loader copes with their failure.
template <typename Function, typename... Arguments>
[[gnu::always_inline]] inline void* allocate(Next<Function>& next, size_t size, const Registers& caller,
                                             Arguments... arguments) {
  const HookGuard hook_guard;
  Function* function = next.find();
  return note_allocation(hook_guard, function != nullptr ? function(arguments...) : nullptr, size, caller);
}

void release(void* block) {
  if (auto* function = next_free.find()) function(block);
}

void* reallocate(void* old, size_t size, const Registers& caller) {
  const HookGuard hook_guard;
  auto* function = next_realloc.find();
  if (function == nullptr) return nullptr;
  const Resize resize(hook_guard, old);
  void* block = function(old, size);
  resize.end(hook_guard, Resize::outcome_of(block, size == 0));
  return note_allocation(hook_guard, block, size, caller);
}

}  // namespace

/// The start-up code of every library calls this if it is defined, for the sake of gprof: after the library has been
/// relocated, and before its constructors run. So an allocator that comes with a plugin is hooked before its first use.
/// A hook on dlopen would come too late for that, and would change whose RUNPATH and $ORIGIN count.
KYMO_HOOK void on_library_start() __asm__("__gmon_start__");
void on_library_start() {
  const auto caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  const std::optional<LinkedModule> module = LinkedModule::containing(caller);
  if (!module) return;
  hook_if_allocator(*module);
  if (!has_constructor_run) before_early_constructors(*module);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved

KYMO_HOOK void* malloc(size_t size) noexcept {
  return allocate(next_malloc, size, KYMO_CALLER, size);
}

KYMO_HOOK void* calloc(size_t count, size_t size) noexcept {
  return allocate(next_calloc, count * size, KYMO_CALLER, count, size);
}

KYMO_HOOK void* realloc(void* old, size_t size) noexcept {
  return reallocate(old, size, KYMO_CALLER);
}

KYMO_HOOK void* reallocarray(void* old, size_t count, size_t size) noexcept {
  if (size_t bytes = 0; !__builtin_mul_overflow(count, size, &bytes)) return reallocate(old, bytes, KYMO_CALLER);
  errno = ENOMEM;
  return nullptr;
}

KYMO_HOOK void free(void* block) noexcept {
  const HookGuard hook_guard;
  if (note_free(hook_guard, block, release)) release(block);
}

KYMO_HOOK int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  const HookGuard hook_guard;
  const int error = next_posix_memalign(block, alignment, size);
  if (error == 0) note_allocation(hook_guard, *block, size, KYMO_CALLER);
  return error;
}

KYMO_HOOK void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return allocate(next_aligned_alloc, size, KYMO_CALLER, alignment, size);
}

KYMO_HOOK void* memalign(size_t alignment, size_t size) noexcept {
  return allocate(next_memalign, size, KYMO_CALLER, alignment, size);
}

KYMO_HOOK void* valloc(size_t size) noexcept {
  return allocate(next_valloc, size, KYMO_CALLER, size);
}

KYMO_HOOK void* pvalloc(size_t size) noexcept {
  return allocate(next_pvalloc, size, KYMO_CALLER, size);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace kymo::hooks
