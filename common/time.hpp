#pragma once

#include <cstdint>
#include <ctime>

namespace kymo {

/// A reading of the cycle counter. Ticks never leave the server.
enum class Ticks : uint64_t {};

/// A time on CLOCK_MONOTONIC_RAW, or a length of time.
using Nanos = int64_t;

constexpr Nanos kMicrosecond = 1'000;
constexpr Nanos kMillisecond = 1'000'000;
constexpr Nanos kSecond = 1'000'000'000;

/// Every time in a stream lies strictly between these, so no sum or difference of two times overflows.
constexpr Nanos kEndOfTime = (Nanos{1} << 62) - 1;
constexpr Nanos kStartOfTime = -kEndOfTime;

inline Nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

inline Nanos now() {
  return read_clock(CLOCK_MONOTONIC_RAW);
}

inline timespec to_timespec(Nanos time) {
  return {time / kSecond, time % kSecond};
}

}  // namespace kymo
