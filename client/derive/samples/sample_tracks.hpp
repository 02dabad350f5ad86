#pragma once

#include "client/derive/samples/symbol_table.hpp"
#include "client/derive/scheduling/scheduler.hpp"
#include "client/symbols/native/address_space.hpp"

namespace kymo::derive {

/// Writes samples as zones: a stack lasts until the next sample, or for one period and any preemption in it, and what
/// two stacks share is one zone. Each thread has a track for each kind of event, so that those are never added up.
class SampleTracks {
 public:
  SampleTracks(TrackWriter& writer, Scheduler& scheduler, SymbolTable& symbols)
      : writer_(writer), scheduler_(scheduler), symbols_(symbols) {}

  void take(const Observation& observation);
  /// All before that time has been taken.
  void catch_up(Nanos time);
  /// Nothing is known from that time on.
  void forget(Nanos time);

 private:
  /// Two sites.
  struct Frame {
    uint32_t function = 0;
    uint32_t position = 0;
  };
  struct SampleTrack {
    uint32_t id = 0;
    std::vector<Frame> stack;
    std::vector<uint32_t> written;  // the positions that the present block has
    Nanos until = 0;                // where the stack ends, unless a sample follows soon
    Nanos length = 0;
    bool has_blocked = false;  // since its last sample
    std::optional<Nanos> preempted_at;
    std::optional<Nanos> waits_since;  // the first period that has not been counted yet
  };
  /// Pid with thread id, and Counter.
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
  uint32_t samples_site_ = 0;
  uint32_t weight_site_ = 0;
  std::map<Key, SampleTrack> tracks_;
  std::set<Key> sampled_;  // tracks that may have a stack
  std::map<std::string, uint32_t> functions_;
  std::map<std::shared_ptr<const std::string>, uint32_t> jit_sites_;
  std::map<std::pair<const std::string*, uint64_t>, std::vector<Frame>> places_;  // by module and address
  std::vector<Frame> single_;
};

}  // namespace kymo::derive
