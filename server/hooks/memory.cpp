// libkymo-memory.so: stands in for the malloc family, and passes each call on to the allocator that comes after it.
#include <malloc.h>

#include <cerrno>
#include <cstdlib>

#include "common/hook_variables.hpp"
#include "server/hooks/blocks.hpp"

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

__attribute__((constructor)) void start() {
  [](auto&... each) { (each.find(), ...); }(next_malloc, next_calloc, next_realloc, next_free, next_posix_memalign,
                                            next_aligned_alloc, next_memalign, next_valloc, next_pvalloc);
  sample_interval = number_in_variable(kMemorySampleVariable, 0);
  start_tracing();
}

[[gnu::always_inline]] inline void* note(const Inside& inside, void* block, size_t size, const Registers& caller) {
  if (block != nullptr && sampler.chooses(size, sample_interval)) record_allocation(inside, block, size, caller);
  return block;
}

/// The allocator runs Inside, since it may make one of its functions out of another. It is missing only for the loader,
/// while that looks for it, and the loader gets by.
template <typename Function, typename... Arguments>
[[gnu::always_inline]] inline void* allocate(Next<Function>& next, size_t size, const Registers& caller,
                                             Arguments... arguments) {
  const Inside inside;
  Function* function = next.find();
  return note(inside, function != nullptr ? function(arguments...) : nullptr, size, caller);
}

void release(void* block) {
  if (auto* function = next_free.find()) function(block);
}

/// It counts as a free and an allocation, also where the block stays in its place.
void* reallocate(void* old, size_t size, const Registers& caller) {
  const Inside inside;
  auto* function = next_realloc.find();
  if (function == nullptr) return nullptr;
  const bool was_recorded = recorded.has(old);
  if (was_recorded && !record_free(inside, old)) recorded.clear(old);
  void* block = function(old, size);
  // After a failure the old block lives on, and only the allocator still knows roughly how large it is.
  if (block == nullptr && size != 0 && was_recorded) record_allocation(inside, old, malloc_usable_size(old), caller);
  return note(inside, block, size, caller);
}

}  // namespace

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
  const Inside inside;
  if (recorded.has(block) && !record_free(inside, block)) [[unlikely]] {
    if (leave_to_others(block, release)) return;
    recorded.clear(block);
  }
  release(block);
}

KYMO_HOOK int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  const Inside inside;
  const int error = next_posix_memalign(block, alignment, size);
  if (error == 0) note(inside, *block, size, KYMO_CALLER);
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
