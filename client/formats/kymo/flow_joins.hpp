// Connects the flows of captures that are merged: a flow may begin in one of them, and go on in another.
#pragma once

#include <set>

#include "client/analysis/calls/comparison.hpp"

namespace kymo::formats {

struct MergedCapture {
  const Run& run;
  Nanos shift = 0;  // is added to its times
  /// The same for captures whose times are from one clock, and so agree exactly.
  size_t clock = 0;
};

struct FlowJoins {
  struct End {
    size_t capture = 0;
    TrackIndex track{0};  // its index in that capture
    Nanos time = 0;       // in the merged capture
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

/// Finds the arrows between captures. A flow stays within its own capture wherever that capture has its begin. Returns
/// nullopt if cancelled.
std::optional<FlowJoins> join_flows(const std::vector<MergedCapture>& captures, const OnProgress& on_progress);

}  // namespace kymo::formats
