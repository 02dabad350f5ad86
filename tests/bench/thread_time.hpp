// The CPU clock that the benchmarks and their workloads share.
#pragma once

#include <cstdint>
#include <ctime>

/// The calling thread's CPU time, in nanoseconds.
inline int64_t thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}
