#pragma once

#include "client/record/observe/cpu_accounts.hpp"
#include "client/record/observe/process_tree.hpp"
#include "client/record/observe/stacks.hpp"
#include "client/record/observe/timer_rings.hpp"

namespace kymo::record {

/// Samples on CPU time where perf events are refused. The processes that have libkymo-sampler.so give their stacks, and
/// all other CPU time is `[unsampled]`. No thread is ever stopped or signalled from outside.
class TimerSampling {
 public:
  /// All that is observed goes to `observe`, which must pass it to the family and the stacks.
  TimerSampling(RingSource source, CpuAccounts accounts, ProcessTree& process_tree, Stacks& stacks, Observe observe)
      : rings_(std::move(source)),
        accounts_(std::move(accounts)),
        process_tree_(process_tree),
        stacks_(stacks),
        observe_(observe) {}

  /// It turns readable when `drain` is needed. -1 for none.
  [[nodiscard]] int descriptor() const { return rings_.descriptor(); }
  /// Observes the samples that have been taken.
  void drain(Nanos time);
  /// The same, and observes the CPU time that they have missed. Call it before the family looks for deaths.
  void look(Nanos time, bool is_last);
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
