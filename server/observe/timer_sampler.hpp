#pragma once

#include "server/observe/observation_queue.hpp"

namespace kymo::server {

/// Samples where perf events are refused: each thread gets a signal from a timer on its own CPU time, and follows its
/// frame pointers. The kernel checks such timers only at its ticks, so a sample may weigh several periods.
class TimerSampler {
 public:
  /// Returns false where no timer would be harmless.
  bool start(ObservationQueue& observation_queue, Nanos period);
  /// Gives new threads their timers, and observes births and deaths.
  void follow_threads(Observe observe);
  void stop();
  [[nodiscard]] bool is_running() const { return is_running_; }

 private:
  struct Timer {
    int thread;
    bool is_alive;
  };

  bool is_running_ = false;
  List<Timer> timers_;
};

}  // namespace kymo::server
