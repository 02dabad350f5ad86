#include "server/arena.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/descriptors.hpp"
#include "server/system.hpp"

namespace kymo::server {
namespace {

void* map_shared(size_t size, int& descriptor) {
  // Once a program has threads, the kernel takes some 15 ms to give it a larger one.
  constexpr int kSmallTable = 64;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  // Passing the limit would raise SIGXFSZ.
  descriptor =
      limit.rlim_cur >= size ? move_high(memfd_create("kymo", MFD_CLOEXEC | MFD_ALLOW_SEALING), kSmallTable) : -1;
  void* memory = MAP_FAILED;
  if (descriptor >= 0 && ftruncate(descriptor, static_cast<off_t>(size)) == 0 &&
      fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
    memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) {
    close_descriptor(descriptor);
    return nullptr;
  }
  madvise(memory, size, MADV_NOHUGEPAGE);
  madvise(memory, size, MADV_DONTDUMP);  // a core dump would fill in every page of it
  return memory;
}

}  // namespace

Arena* Arena::create(size_t history_bytes, int* shared) {
  const size_t size = sizeof(Arena) + history_bytes;
  // Zeroed pages are a valid, empty arena. Running a constructor would touch all of them.
  auto* arena = static_cast<Arena*>(shared != nullptr ? map_shared(size, *shared) : nullptr);
  if (arena == nullptr) arena = static_cast<Arena*>(map_memory(size));
  if (arena == nullptr) return nullptr;
  arena->layout = kLayout;
  arena->address = reinterpret_cast<uintptr_t>(arena);
  arena->history.capacity = history_bytes;
  return arena;
}

void Arena::destroy() {
  munmap(this, sizeof(Arena) + history.capacity);
}

void Arena::disown() {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
  const size_t history_size = history.capacity;
  munmap(history_bytes(), history_size);
  if (mmap(this, sizeof(Arena), PROT_READ | PROT_WRITE, kFlags, -1, 0) == MAP_FAILED) munmap(this, sizeof(Arena));
}

}  // namespace kymo::server
