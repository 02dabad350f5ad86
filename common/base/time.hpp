// Units of time, and the one clock that all of Kymo's times are on.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

namespace kymo {

/// A reading of the cycle counter. Ticks never leave the server.
enum class Ticks : uint64_t {};

/// A time on the clock of `now()`, or a length of time.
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

/// What this process's time namespace adds to the machine's clocks.
struct ClockOffsets {
  std::atomic<Nanos> monotonic = 0;  // also of CLOCK_MONOTONIC_RAW
  std::atomic<Nanos> boottime = 0;
};
extern ClockOffsets clock_offsets;

/// Brings `clock_offsets` up to date. That is done before `main`; call this after a fork, which may enter another
/// namespace. It is safe in a signal handler, keeps errno, and opens a file only if the clocks have moved.
void follow_time_namespace();

/// The machine's CLOCK_MONOTONIC_RAW, the same in every time namespace, as the times of perf events are. It stands
/// still while the machine is suspended. It is safe in a signal handler.
inline Nanos now() {
  return read_clock(CLOCK_MONOTONIC_RAW) - clock_offsets.monotonic.load(std::memory_order_relaxed);
}

/// How long the machine has been suspended since it was booted, to within some microseconds.
Nanos time_suspended();

inline timespec to_timespec(Nanos time) {
  return {time / kSecond, time % kSecond};
}

}  // namespace kymo
