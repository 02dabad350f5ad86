// Reads each track's stack or value at one time, for the column of values and the side panel.
#pragma once

#include "client/viewer/timeline/picking.hpp"

namespace kymo::viewer {

/// One open zone, a counter's value, or the frame that is under way.
struct ReadoutRow {
  TimelineItem item;
  std::string text;
  std::string length;
  uint32_t color = 0;
};

struct TrackReadout {
  TrackId track;
  int top = 0;        // of its first line in the column of values, as in the layout
  uint32_t rows = 0;  // 0 for a counter of a shared chart, whose value is in the legend
  bool is_kept = false;
  std::string title;
  uint32_t hidden_depth = 0;  // outer zones that a very deep stack leaves out
  std::vector<ReadoutRow> readings;
  uint32_t root = 0;  // as in Levels
};

/// How many tracks above and below the view are read too. Each thread costs a leaf whenever the caret moves.
constexpr size_t kTracksOutOfView = 12;

/// What the tracks in view, and those near them, hold at one time; `is_partial` says whether there are others. Threads
/// that are in no zone are left out.
std::vector<TrackReadout> read_tracks(const ViewContext& view_context, Nanos time, bool counters_only,
                                      bool& is_partial);

}  // namespace kymo::viewer
