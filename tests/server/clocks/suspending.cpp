// Preloaded, this makes a process see a suspend of 90 s as soon as the file that SUSPEND_AT names exists.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  const char* path = clock == CLOCK_BOOTTIME ? secure_getenv("SUSPEND_AT") : nullptr;
  if (path != nullptr && access(path, F_OK) == 0) time->tv_sec += 90;
  return result;
}
