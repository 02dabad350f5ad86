// Connects the flows of captures that are merged: a flow may begin in one of them, and go on in another.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "client/analysis/calls/comparison.hpp"
#include "client/formats/kymo/clock_solver.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::formats {

struct MergedCapture {
  const Run& run;
  ClockMove move;
  Nanos wall_shift = 0;  // the shift by the wall clock alone
  /// The same for captures whose times are from one clock, and so agree exactly.
  uint32_t clock = 0;
  ClockFit fit;                                    // only its basis and its error
  IndexedVector<MachineIndex, uint32_t> machines;  // each one's SourceRecord::machine in the merged capture
};

struct FlowJoins {
  struct End {
    size_t capture = 0;
    TrackIndex track{0};  // its index in that capture
    Nanos time = 0;       // in the merged capture
    Nanos own_time = 0;
  };
  struct Arrow {
    std::string name;
    End from;
    End to;
  };
  /// Arrows and repairs that one capture derived on its own, and that the merge makes wrong. Times are that capture's.
  struct Outdated {
    std::set<std::pair<Nanos, std::string>> arrows;  // by arrival and name
    std::set<Nanos> repairs;
  };

  std::vector<Arrow> arrows;
  std::vector<Outdated> outdated;  // by capture
  /// The most by which a step came before its flow's begin, where two machines' clocks disagree.
  Nanos greatest_skew = 0;
};

struct FlowEvent {
  uint64_t id = 0;
  Nanos own_time = 0;
  Nanos time = 0;  // in the merged capture; it is set only while its flow is looked at
  uint32_t name = 0;
  uint32_t capture = 0;
  TrackIndex track{0};
  Phase phase = Phase::begin;
};

/// The events of the flows whose names and ids occur in several captures. A name and id is *unique* if all captures
/// together have one begin and at most one end of it. Its events are then one flow, whatever the clocks say.
class SharedFlows {
 public:
  /// Returns nullopt if cancelled.
  static std::optional<SharedFlows> read(const std::vector<MergedCapture>& captures, const OnProgress& on_progress);

  /// What the unique flows say of the clocks: all comes after its begin, and before its end.
  [[nodiscard]] std::vector<Passage> certain_passages(const std::vector<MergedCapture>& captures) const;
  /// Finds the arrows between captures. A flow stays within its own capture wherever that capture has its begin.
  [[nodiscard]] FlowJoins join(const std::vector<MergedCapture>& captures) const;

 private:
  bool read_capture(const Run& run, uint32_t capture, const OnProgress& on_progress);
  void read_block(const Run& run, uint32_t capture, TrackIndex track_index, const Block& block);
  /// Gives the events of each name and id, in order of their times in the merged capture.
  void visit_ids(const std::vector<MergedCapture>& captures,
                 const std::function<void(std::vector<FlowEvent>&)>& visit) const;

  std::map<std::string_view, uint32_t> numbers_;
  std::vector<std::string_view> names_;
  std::deque<FlowEvent> events_;  // by name and id
};

}  // namespace kymo::formats
