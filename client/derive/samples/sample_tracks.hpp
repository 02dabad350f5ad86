#pragma once

#include "client/derive/samples/sample_zones.hpp"
#include "client/derive/samples/symbol_table.hpp"
#include "client/derive/scheduling/scheduler.hpp"
#include "client/symbols/native/address_space.hpp"

namespace kymo::derive {

/// Turns observed samples into stacks of named frames. A stack lasts until the next sample, or for one period plus any
/// preemption within the period. Each thread has a track for each kind of sampling
/// event, so that different events are never added up.
class SampleTracks {
 public:
  SampleTracks(TrackWriter& writer, Scheduler& scheduler, SymbolTable& symbols)
      : writer_(writer), scheduler_(scheduler), symbols_(symbols) {}

  void take(const Observation& observation);
  /// Ends the stacks that have expired. All observations before `time` must have been taken.
  void catch_up(Nanos time);
  /// Ends all stacks, because nothing is known from `time` on.
  void forget(Nanos time);

 private:
  /// The site of a frame's function, and the site of its line and address.
  struct Frame {
    uint32_t function = 0;
    uint32_t position = 0;
  };
  struct SampleTrack : SampleZones {
    std::vector<uint32_t> positions;  // of the open zones
    std::vector<uint32_t> written;    // the positions that the present block has
    bool has_blocked = false;         // since its last sample
    std::optional<Nanos> preempted_at;
    std::optional<Nanos> waits_since;  // the first period that has not been counted yet
  };
  /// The result of `thread_of` (pid and thread id), and the Counter.
  using Key = std::pair<uint64_t, uint32_t>;

  uint32_t function_site(const SiteRecord& record);
  const std::vector<Frame>& frames_at(const Mapping* mapping, uint64_t address);
  std::vector<Frame> stack_of(const Observation& observation);
  void sample(const Observation& observation);
  void add_amounts(SampleTrack& track, Nanos time, int64_t samples, int64_t weight);
  void write_positions(SampleTrack& track, Nanos time);
  void count_wait(SampleTrack& track, Nanos time);
  void expire(SampleTrack& track, Nanos time, bool ends_wait);
  static void resume(SampleTrack& track, Nanos time);
  void visit_tracks(uint64_t thread, const std::function<void(SampleTrack&)>& visit);

  TrackWriter& writer_;
  Scheduler& scheduler_;
  SymbolTable& symbols_;
  AddressSpaces spaces_;
  bool is_wall_ = false;
  bool has_switches_ = false;
  Nanos period_ = kMillisecond;
  SampleMetrics metrics_;
  std::map<Key, SampleTrack> tracks_;
  std::set<Key> sampled_;  // tracks that may have a stack
  std::map<std::string, uint32_t> functions_;
  std::map<std::shared_ptr<const std::string>, uint32_t> jit_sites_;
  std::map<std::pair<const std::string*, uint64_t>, std::vector<Frame>> frames_by_address_;
  std::vector<Frame> single_;
};

}  // namespace kymo::derive
