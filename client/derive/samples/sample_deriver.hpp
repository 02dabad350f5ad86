#pragma once

#include "client/derive/samples/sample_tracks.hpp"
#include "client/derive/samples/thread_account.hpp"

namespace kymo::derive {

/// Derives a stream's tracks of samples. It names each stack, has the thread's account weigh it, and writes it to the
/// thread's track, together with the entries for the time that no sample has placed.
class SampleDeriver {
 public:
  SampleDeriver(TrackWriter& writer, Scheduler& scheduler, SymbolTable& symbols, LateNames& late_names);

  SampleDeriver(const SampleDeriver&) = delete;
  SampleDeriver& operator=(const SampleDeriver&) = delete;

  /// Must be given all observations, each before the scheduler is.
  void take(const Observation& observation);
  /// All observations before `time` must have been taken.
  void catch_up(Nanos time);
  /// Nothing is known from `time` on.
  void forget(Nanos time);
  /// The stream has ended.
  void finish() { frames_.report_unnamed_code(); }

 private:
  using Owner = SampleTracks::Owner;

  /// An account, and the stacks that its entries go under.
  struct Thread {
    SampleDeriver& samples;
    Owner owner;
    ThreadAccount account;
    SampledStack routine;
    SampledStack last_sample;
    SampledStack last_wait;
    std::string wait_name;

    /// Writes an entry of the account.
    void operator()(const TimeEntry& entry) const;
  };

  Thread* thread_for(uint32_t pid, uint32_t thread, Nanos time);
  void take_setup(const Observation& observation);
  void take_sample(const Observation& observation);
  void take_wait(const Observation& observation);
  void take_routine(const Observation& observation);
  void take_state(const Scheduler::StateChange& change);

  TrackWriter& writer_;
  Scheduler& scheduler_;
  StackFrames frames_;
  SampleTracks tracks_;
  std::optional<AccountRules> rules_;
  std::map<Owner, Thread> threads_;
};

}  // namespace kymo::derive
