// Memory that Kymo maps for itself inside other people's programs.
//
// A program that calls mlockall has a small allowance of locked memory, usually 8 MB, and Kymo must not spend it. So
// Kymo's mappings carry a mark by which they can be found again, and those that the kernel locks are unlocked.
#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

namespace kymo {

inline size_t system_page_bytes() {
  return static_cast<size_t>(getpagesize());
}

/// Whether locked memory is scarce. Where it is not, Kymo's memory is locked with the program's, and never swapped out.
inline bool is_locking_limited() {
  rlimit limit{};
  return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/// Unlocks pages that mlockall has locked. They must be newly mapped and still empty, since the test discards a page.
inline void unlock_new_pages(void* memory, size_t size) {
  // The kernel refuses to discard a locked page, which is the cheapest way to ask.
  if (madvise(memory, 1, MADV_DONTNEED) != 0 && is_locking_limited()) munlock(memory, size);
}

/// Marks a mapping as Kymo's. The mark shows as `dd` and `rr` among the VmFlags in /proc/PID/smaps. It also keeps the
/// pages out of core dumps.
inline void mark_as_kymos(void* memory, size_t size) {
  madvise(memory, size, MADV_DONTDUMP);
  madvise(memory, size, MADV_RANDOM);
}

/// Zeroed memory that costs only address space until it is touched, or null.
inline void* map_memory(size_t size) {
  constexpr size_t kHugePageBytes = size_t{2} << 20U;
  const auto map = [](size_t bytes) {
    return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  };
  const int error = errno;
  void* memory = map(size);
  if (memory == MAP_FAILED && errno == EAGAIN) {
    // It does not fit the allowance. A single page may, and once that is unlocked it can grow to any size.
    void* const page = map(1);
    if (page == MAP_FAILED) return nullptr;
    munlock(page, 1);
    memory = mremap(page, 1, size, MREMAP_MAYMOVE);
    if (memory == MAP_FAILED) munmap(page, 1);
  }
  if (memory == MAP_FAILED) return nullptr;
  unlock_new_pages(memory, size);
  mark_as_kymos(memory, size);
  // Or a barely used table would cost a whole huge page.
  if (size >= kHugePageBytes) madvise(memory, size, MADV_NOHUGEPAGE);
  errno = error;
  return memory;
}

inline void unmap_memory(void* memory, size_t size) {
  munmap(memory, size);
}

}  // namespace kymo
