#pragma once

#include "server/observe/observation_queue.hpp"
#include "server/observe/sources/cpu_timers.hpp"

namespace kymo::server {

/// Samples what perf events may not: each thread gets a signal from a timer on its own CPU time, and follows its frame
/// pointers. The kernel checks such timers only at its ticks, so a sample may weigh several periods.
class TimerSampler {
 public:
  /// With `has_perf_events`, it samples only the time in the kernel. Returns false where no timer would be harmless.
  bool start(ObservationQueue& observation_queue, Nanos period, bool has_perf_events);
  /// Samples the time in the kernel into a ring, for a client whose own perf events sample user code. The client
  /// unwinds the stacks, so they need no frame pointers.
  void start_shared(Nanos period);
  /// Gives new threads their timers, and without perf events observes births, deaths and totals.
  void follow_threads(Observe observe);
  void stop();
  /// Closes the ring's descriptor.
  void abandon();
  [[nodiscard]] bool is_running() const { return is_running_; }

 private:
  struct Timer {
    int thread;
    bool is_alive;
    Nanos running;  // as last observed
  };

  bool start_timers(Nanos period, sources::cpu_timers::OnSample on_sample);
  static void observe_totals(Timer& timer, bool is_new, Observe observe);

  bool is_running_ = false;
  bool has_scanned_ = false;
  int ring_descriptor_ = -1;
  List<Timer> timers_;
};

}  // namespace kymo::server
