// Times a subject's frames for the benchmark.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <vector>

// A peer's build defines these, and the zones' macros.
#ifndef START_PEER
#define START_PEER(...)
#define COLLECT_FOR_PEER(...)
#endif

namespace kymo::test {

/// At its end, prints the medians of the frames' wall time and of the thread's CPU time, in nanoseconds.
class FrameTimer {
 public:
  explicit FrameTimer(bool is_on) : is_on_(is_on) {}

  ~FrameTimer() {
    for (size_t clock = 0; clock < 2 && !lengths_[clock].empty(); ++clock) {
      std::ranges::sort(lengths_[clock]);
      std::printf("%s %lld\n", clock == 0 ? "wall" : "cpu", lengths_[clock][lengths_[clock].size() / 2]);
    }
  }

  void end_frame() {
    for (size_t clock = 0; clock < 2 && is_on_; ++clock) {
      timespec time{};
      clock_gettime(clock == 0 ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &time);
      const long long now = time.tv_sec * 1'000'000'000LL + time.tv_nsec;
      if (last_[clock] != 0) lengths_[clock].push_back(now - last_[clock]);
      last_[clock] = now;
    }
  }

 private:
  bool is_on_;
  std::array<long long, 2> last_{};
  std::array<std::vector<long long>, 2> lengths_;
};

}  // namespace kymo::test
