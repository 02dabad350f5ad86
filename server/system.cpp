#include "server/system.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>

namespace kymo::server {

void warn(const char* format, ...) {
  constexpr size_t kPrefixBytes = 6;
  char line[512] = "kymo: ";
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line + kPrefixBytes, sizeof line - kPrefixBytes, format, arguments);
  va_end(arguments);
  const size_t size = std::strlen(line);
  std::replace_if(
      line, line + size, [](char letter) { return static_cast<uint8_t>(letter) < ' '; }, '?');
  line[size] = '\n';
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line, size + 1);
}

int move_high(int descriptor) {
  if (descriptor < 0) return descriptor;
  // Staying under 1024 keeps the kernel's descriptor table small.
  constexpr rlim_t kCeiling = 1024;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, static_cast<int>(std::min(limit.rlim_cur, kCeiling) * 7 / 8));
  if (moved < 0) return descriptor;
  close(descriptor);
  return moved;
}

void close_descriptor(int& descriptor) {
  if (descriptor >= 0) close(descriptor);
  descriptor = -1;
}

void* map_memory(size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, size, MADV_NOHUGEPAGE);  // or each table that is barely used would cost 2 MB
  return memory;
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

Discretion::Discretion() : errno_(errno) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

Discretion::~Discretion() {
  pthread_setcancelstate(cancel_state_, nullptr);
  errno = errno_;
}

}  // namespace kymo::server
