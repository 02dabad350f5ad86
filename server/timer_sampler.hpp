#pragma once

#include "server/sightings.hpp"

namespace kymo::server {

/// Samples where perf events are refused: each thread gets SIGPROF from a timer on its own CPU time, and follows its
/// frame pointers. The kernel looks at such timers only at its ticks, so a sample may weigh several periods.
class TimerSampler {
 public:
  /// Returns false when the program uses SIGPROF itself.
  bool start(Sightings& sightings, Nanos period);
  /// Gives new threads their timers, and observes births and deaths.
  void follow_threads(Observe observe);
  void stop();
  [[nodiscard]] bool is_running() const { return period_ != 0; }

 private:
  struct Timer {
    int thread;
    int id;
    bool is_alive;
  };

  Nanos period_ = 0;
  List<Timer> timers_;
};

}  // namespace kymo::server
