#pragma once

#include <set>

#include "client/record/observe/processes/process_tree.hpp"
#include "client/record/observe/stacks/stacks.hpp"
#include "client/record/observe/timers/timer_rings.hpp"

namespace kymo::record {

/// Turns the records of libkymo-sampler.so into observations.
///
/// The library copies stacks into a ring from a timer's signal handler, and they are unwound here like the kernel's
/// copies. No thread is ever stopped or signalled from outside, because stopping a thread with ptrace cuts its system
/// calls short. server/observe/sources/cpu_timers.hpp explains why the timer's signal does not.
class TimerSampling {
 public:
  /// All observations go to `observe`, which must pass them to `process_tree` and `stacks`. Without `has_events`, the
  /// records also stand in for the kernel's, about processes, threads and code.
  TimerSampling(RingSource source, bool has_events, ProcessTree& process_tree, Stacks& stacks, Observe observe)
      : rings_(std::move(source)),
        has_events_(has_events),
        process_tree_(process_tree),
        stacks_(stacks),
        observe_(observe) {}

  /// Becomes readable when `drain` should be called.
  [[nodiscard]] int descriptor() const { return rings_.descriptor(); }

  /// Visits the new records. Each must be given to `take`, after the kernel's earlier records.
  void drain(Callback<const sources::Record&> visit);
  /// `totals_code` is for the `cpu_time` observation that a record may give.
  void take(const sources::Record& record, uint32_t totals_code);
  /// Frees the rings of processes that have ended, and looks for io_uring. The process tree must be up to `time`.
  void tidy(Nanos time);
  /// Has the program delete its timers.
  void stop() { rings_.stop(); }

  /// kTimer if the process's timers sample its time in the kernel, or else 0.
  [[nodiscard]] uint32_t timer_code(uint32_t pid) const;
  /// When a thread that has gone said that it was ending.
  std::optional<Nanos> take_end(uint32_t thread);

 private:
  void take_polled(const sources::Record& record, uint32_t totals_code);

  TimerRings rings_;
  bool has_events_;
  ProcessTree& process_tree_;
  Stacks& stacks_;
  Observe observe_;
  std::set<uint32_t> with_fresh_code_;  // processes whose mappings have been read in this drain
  std::map<uint32_t, Nanos> ends_;      // by thread id
  Nanos next_detection_ = kStartOfTime;
};

}  // namespace kymo::record
