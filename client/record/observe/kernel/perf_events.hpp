// Opens the perf events that a watcher's plan asks for and the kernel allows, and says what is missing.
#pragma once

#include "client/record/observe/kernel/interrupts.hpp"
#include "client/record/observe/kernel/wakeups.hpp"
#include "client/record/observe/watch_plan.hpp"

namespace kymo::record {

/// Returns 0 if this process may use perf events, or else an errno. The first perf event of a machine is slow, so this
/// is also a warm-up.
int try_perf_events();

struct PerfEvents {
  /// Notes about sampling go to `observe_sampling`, and all others to `observe`.
  void open(const WatchPlan& plan, const sources::Subject& subject, Observe observe, Observe observe_sampling);
  /// Perf events are opened for each core, so this warns of a core that has come online since.
  void check_online_cores(Observe observe);

  sources::Kernel kernel;
  Interrupts interrupts;
  Wakeups wakeups;

  int refusal = 0;  // the errno of the threads' events
  bool has_threads = false;
  bool has_machine = false;
  /// The flag of a setup that says where CPU-clock samples come from, or 0 if the plan has none.
  uint32_t sample_source = 0;

 private:
  void watch_system(Observe observe);
  void start_sampling(const WatchPlan& plan, const sources::Subject& subject, Observe observe);

  sources::CoreSet known_cores_ = sources::online_cores();
};

}  // namespace kymo::record
