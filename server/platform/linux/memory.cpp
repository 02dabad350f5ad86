#include "server/platform/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <cerrno>

#include "server/platform/descriptors.hpp"
#include "server/platform/features.hpp"

namespace kymo::server {

int create_shared_memory(size_t size) {
  // Once a program has threads, the kernel takes some 15 ms to give it a larger descriptor table.
  constexpr int kSmallTable = 64;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  // Passing the limit would raise SIGXFSZ.
  if (limit.rlim_cur < size || !may_use(Feature::shared_mapping)) return -1;
  int descriptor = move_high(memfd_create("kymo", MFD_CLOEXEC | MFD_ALLOW_SEALING), kSmallTable);
  if (descriptor >= 0 && (ftruncate(descriptor, static_cast<off_t>(size)) != 0 ||
                          fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0))
    close_descriptor(descriptor);
  return descriptor;
}

bool map_at(uint8_t* address, size_t size, int descriptor, size_t offset, IfMapped if_mapped) {
  const int flags = descriptor >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* memory = mmap(address, size, PROT_READ | PROT_WRITE, flags | (if_mapped == IfMapped::replace ? MAP_FIXED : 0),
                      descriptor, descriptor >= 0 ? static_cast<off_t>(offset) : 0);
  if (memory != address) {
    if (memory != MAP_FAILED) munmap(memory, size);
    return false;
  }
  unlock_new_pages(memory, size);
  mark_as_kymos(memory, size);
  madvise(memory, size, MADV_NOHUGEPAGE);
  return true;
}

bool extend_mapping(uint8_t* end, size_t more) {
  const size_t page = system_page_bytes();
  const auto try_growing = [&] { return mremap(end - page, page, page + more, 0) != MAP_FAILED; };
  // What is added to a locked page is locked too, and may not fit the allowance.
  if (!try_growing() && (errno != EAGAIN || munlock(end - page, page) != 0 || !try_growing())) return false;
  unlock_new_pages(end, more);
  return true;
}

#if defined(__x86_64__)

bool can_evict_from_caches() {
  constexpr unsigned kFeatureLeaf = 7;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid_count(kFeatureLeaf, 0, &unused, &features, &unused, &unused) != 0 &&
         (features & bit_CLFLUSHOPT) != 0;
}

void evict_from_caches(Bytes memory) {
  constexpr size_t kCacheLine = 64;
  for (size_t offset = 0; offset < memory.size(); offset += kCacheLine)
    __asm__ volatile("clflushopt %0" : : "m"(memory[offset]));
}

#else

bool can_evict_from_caches() {
  return false;
}

void evict_from_caches(Bytes /*memory*/) {}

#endif

}  // namespace kymo::server
