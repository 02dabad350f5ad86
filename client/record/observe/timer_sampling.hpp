#pragma once

#include "client/record/observe/cpu_accounts.hpp"
#include "client/record/observe/process_tree.hpp"
#include "client/record/observe/stacks.hpp"
#include "client/record/observe/timer_rings.hpp"

namespace kymo::record {

/// Samples on CPU time where perf events are refused.
///
/// libkymo-sampler.so copies stacks into a ring from a timer's signal handler, and they are unwound here like the
/// kernel's copies. /proc gives each thread's total, and CPU time without samples is `[unsampled]`. No thread is ever
/// stopped or signalled from outside, because stopping a thread with ptrace cuts its system calls short.
/// server/observe/sources/cpu_timers.hpp explains why the timer's signal does not.
class TimerSampling {
 public:
  /// All observations go to `observe`, which must pass them to `process_tree` and `stacks`.
  TimerSampling(RingSource source, CpuAccounts accounts, ProcessTree& process_tree, Stacks& stacks, Observe observe)
      : rings_(std::move(source)),
        accounts_(std::move(accounts)),
        process_tree_(process_tree),
        stacks_(stacks),
        observe_(observe) {}

  /// Becomes readable when `drain` should be called. -1 for none.
  [[nodiscard]] int descriptor() const { return rings_.descriptor(); }
  /// Observes the samples that have been taken.
  void drain(Nanos time);
  /// Like `drain`, and also reports the CPU time that the samples have missed. Call this before ProcessTree::poll,
  /// which finds deaths.
  void poll(Nanos time, bool is_last);
  void note_death(const Observation& death) { accounts_.close(death.thread, death.time, observe_); }
  /// Has the program delete its timers.
  void stop();

 private:
  void take_record(const sources::Record& record, Nanos time);

  TimerRings rings_;
  CpuAccounts accounts_;
  ProcessTree& process_tree_;
  Stacks& stacks_;
  Observe observe_;
  std::set<uint32_t> with_fresh_code_;  // processes whose mappings have been read in this drain
  bool is_stopped_ = false;
};

}  // namespace kymo::record
