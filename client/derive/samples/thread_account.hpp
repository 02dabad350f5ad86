// Divides one thread's exact time among its samples, so that their weights add up to it.
//
// Context switches, or readings of the thread's totals, say how long it ran, waited for a core and was blocked. A
// sample takes its weight out of that time. What no sample takes is booked as an entry of its own.
#pragma once

#include <map>

#include "client/capture/model/sample_frames.hpp"
#include "client/derive/scheduling/polled_states.hpp"

namespace kymo::derive {

/// What all accounts of a stream have in common.
struct AccountRules {
  enum class Source {
    all,    // perf events sample all running time
    user,   // they sample only user code, so each period without a sample was spent in the kernel
    timed,  // the only samples are a timer's, and their own weights are right
  };

  Source source = Source::all;
  Nanos period = kMillisecond;
  bool is_wall = false;
  bool is_polled = false;
  Nanos from = 0;                                            // when sampling began
  std::map<uint32_t, std::pair<Nanos, Nanos>> lost_samples;  // by core: the latest time in which they were lost
};

/// Time that is not a sample's.
struct TimeEntry {
  /// The stack that the time belongs under: the thread's start routine, its last sample, or its last wait.
  enum class Under { routine, sample, wait };

  FrameKind kind = FrameKind::unsampled;
  Under under = Under::routine;
  Nanos weight = 0;
  // Where it is shown. The thread was in that kind of state then, but the weight may also be from earlier.
  Nanos from = 0;
  Nanos to = 0;
};

class ThreadAccount {
 public:
  using Book = Callback<const TimeEntry&>;

  /// `rules` must outlive the account.
  explicit ThreadAccount(const AccountRules& rules) : rules_(rules) {}

  void set_state(RunState state, Nanos time, uint32_t core, Book book);
  /// Takes a `cpu_time` observation.
  void take_totals(const Observation& reading, Book book);
  /// Returns the weight of a sample whose source gave it `claimed`. 0 means that the sample is to be dropped.
  Nanos take_sample(Nanos time, Nanos claimed, bool is_in_kernel, Book book);
  /// The same, for a sample of a core's clock.
  Nanos take_core_sample(Nanos time, Book book);
  /// The stack of the thread's present wait has been seen. Returns false if the thread is not blocked.
  bool see_wait();
  /// The thread enters or leaves its start routine, so no running time may be carried past this point.
  void pass_routine(Nanos time, bool enters, bool has_timer, Book book);
  /// Books what a long stretch in one state has gathered, so that a live view has it.
  void catch_up(Nanos time, Book book);
  /// Books all that is left.
  void close(Nanos time, Book book);

  [[nodiscard]] Nanos state_since() const { return state_since_; }

 private:
  Nanos& unsampled_here();
  Nanos take_timer_sample(Nanos claimed);
  void disown_unclaimed();
  void advance(Nanos time);
  void book_running(bool is_final, Book book);
  void book_wait(Nanos time, Book book);
  void book_runnable(Nanos time, Book book);
  void book_recent(FrameKind kind, Nanos& amount, Book book) const;

  const AccountRules& rules_;
  PolledStates polled_;
  RunState state_ = RunState::none;
  uint32_t core_ = kNoCore;
  Nanos state_since_ = kStartOfTime;
  Nanos counted_until_ = kStartOfTime;
  bool has_timer_ = false;  // one that samples the thread's time in the kernel
  bool is_wait_seen_ = false;

  // Running time that has not been booked.
  std::map<uint32_t, Nanos> unsampled_;  // by core for Source::user, where each core has its own period; else under 0
  Nanos in_kernel_ = 0;
  Nanos lost_ = 0;
  Nanos before_routine_ = 0;
  int64_t core_samples_ = 0;  // recent ones; each sample of the thread's own clock takes one off
  // For Source::user with a timer.
  Nanos vouched_ = 0;    // time in the kernel that the timer's samples could still explain
  Nanos unclaimed_ = 0;  // `in_kernel_` at the last sample of user code
  // For Source::timed.
  Nanos booked_since_sample_ = 0;
  std::optional<Nanos> kernel_total_;

  // Time off the cores that has not been booked.
  Nanos short_waits_ = 0;
  Nanos preempted_ = 0;
  Nanos woken_ = 0;
};

}  // namespace kymo::derive
