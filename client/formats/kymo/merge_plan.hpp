// Decides how a merge lines its captures up, and which of their machines are the same.
//
// Captures of one boot share a clock, and stay exactly aligned. Each other clock is first placed by the wall clock, and
// then moved as the flows between the captures require, unless the user has given its offset.
#pragma once

#include "client/formats/kymo/flow_joins.hpp"

namespace kymo::formats {

struct MergeInput {
  Run run;
  /// If set, the capture is moved by this much from where the wall clock puts it, and no flow moves it.
  std::optional<Nanos> offset;
};

struct MergePlan {
  std::vector<MergedCapture> captures;  // they refer to the inputs
  FlowJoins joins;
  std::vector<ClockRecord> clocks;  // for each machine that does not have the merged capture's clock
  std::vector<std::string> warnings;
};

Result<MergePlan> plan_merge(std::span<const MergeInput> inputs, const OnProgress& on_progress);

/// Says how the capture was lined up: "is moved 2.500 s later to fit its flows, which leave it free by 40.00 µs". Empty
/// for a capture on the merged capture's own clock.
std::string describe_move(const MergedCapture& capture);

}  // namespace kymo::formats
