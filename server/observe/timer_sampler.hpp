#pragma once

#include "server/observe/observation_queue.hpp"

namespace kymo::server {

/// Samples what perf events may not: each thread gets a signal from a timer on its own CPU time, and follows its frame
/// pointers. The kernel checks such timers only at its ticks, so a sample may weigh several periods.
class TimerSampler {
 public:
  /// With `has_perf_events`, it samples only the time in the kernel. Returns false where no timer would be harmless.
  bool start(ObservationQueue& observation_queue, Nanos period, bool has_perf_events);
  /// Gives new threads their timers, and without perf events observes births, deaths and totals.
  void follow_threads(Observe observe);
  void stop();
  [[nodiscard]] bool is_running() const { return is_running_; }

 private:
  struct Timer {
    int thread;
    bool is_alive;
    Nanos running;  // as last observed
  };

  static void observe_totals(Timer& timer, bool is_new, Observe observe);

  bool is_running_ = false;
  bool has_scanned_ = false;
  List<Timer> timers_;
};

}  // namespace kymo::server
