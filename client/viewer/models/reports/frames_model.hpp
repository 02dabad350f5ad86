// The state of the Frames panel: how long frames take, and how one frame differs from the median.
#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/analysis/gpu/gpu_frame_report.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/queries/scope_choice.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

struct FramesView {
  FrameReport report;
  std::optional<Frame> frame;
  std::vector<Difference> differences;
  std::vector<Fact> facts;
  // If the process has work on a GPU.
  std::vector<FrameTimes> slowest_times;
  std::string verdict;  // of `frame`
};

class FramesModel {
 public:
  /// `choice` is the user's choice of scope, and `resolved` is what that comes to now.
  void update(QueryTracker& tracker, const ScopeChoice& choice, const Scope& resolved, const Timeline& timeline);

  std::optional<FramesView> view;
  SortedTable slowest;
  SortedTable differences{2};

 private:
  AsyncQuery<FramesView> query_;
};

}  // namespace kymo::viewer
