#pragma once

#include <set>

#include "client/derive/samples/sample_zones.hpp"
#include "client/derive/samples/stack_frames.hpp"
#include "client/derive/scheduling/scheduler.hpp"

namespace kymo::derive {

/// Writes each thread's sampled stacks as zones. A stack lasts until the next sample, or for one period plus any
/// preemption within the period. Each thread has a track for each kind of sampling event, so that different events are
/// never added up.
class SampleTracks {
 public:
  /// Whose track a stack goes to.
  struct Owner {
    uint32_t pid = 0;
    uint32_t thread = 0;
    uint32_t counter = 0;

    auto operator<=>(const Owner&) const = default;  // NOLINT(modernize-use-nullptr): it mistakes the implied "!= 0"
  };

  SampleTracks(TrackWriter& writer, Scheduler& scheduler) : writer_(writer), scheduler_(scheduler) {}

  /// Follows the setup, and threads' names, switches and deaths. Must be given all observations.
  void take(const Observation& observation);

  void add_sample(Owner owner, const SampledStack& stack, Nanos time, int64_t weight);
  /// Shows the stack from `from` until `to`, and spreads the amounts over that time, so that a range gets its share.
  void add_interval(Owner owner, const SampledStack& stack, Nanos from, Nanos to, int64_t samples, int64_t weight);
  /// For a stream without accounts: counts the stack once a period, until the thread runs again.
  void add_wait(Owner owner, const SampledStack& stack, Nanos time);

  /// Ends the stacks that have expired. All observations before `time` must have been taken.
  void catch_up(Nanos time);
  /// Ends all stacks, because nothing is known from `time` on.
  void forget(Nanos time);

 private:
  struct SampleTrack : SampleZones {
    std::vector<uint32_t> positions;  // of the open zones
    std::vector<uint32_t> written;    // the positions that the present block has
    bool has_blocked = false;         // since its last sample
    std::optional<Nanos> preempted_at;
    std::optional<Nanos> waits_since;  // the first period that has not been counted yet
  };

  struct Event {
    std::string name;
    bool is_time = false;
  };

  /// Makes `stack` the open zones of the owner's track. Returns null for a thread that gets no samples.
  SampleTrack* begin_stack(Owner owner, const SampledStack& stack, Nanos time);
  void add_amounts(SampleTrack& track, Nanos time, int64_t samples, int64_t weight);
  void spread_amounts(SampleTrack& track, Nanos from, Nanos to, int64_t samples, int64_t weight);
  void expire(SampleTrack& track, Nanos time, bool ends_wait);
  static void resume(SampleTrack& track, Nanos time);
  void visit_tracks(const Observation& observation, const std::function<void(SampleTrack&)>& visit);

  TrackWriter& writer_;
  Scheduler& scheduler_;
  bool is_wall_ = false;
  bool has_switches_ = false;
  bool is_accounted_ = false;
  Nanos period_ = kMillisecond;
  SampleMetrics metrics_;
  std::map<uint32_t, Event> events_;  // by counter, in a recording of another profiler
  std::map<Owner, SampleTrack> tracks_;
  std::set<Owner> sampled_;  // tracks that may have a stack
};

}  // namespace kymo::derive
