// The points in a box of a plot: their exact count and total, and the greatest of them with their callers and frames.
#pragma once

#include "client/analysis/trends/plot_grid.hpp"

namespace kymo::analysis {

/// A point, with what is looked up only for the few that are listed or pointed at.
struct DetailedPoint {
  PlotPoint point;
  std::optional<NameId> caller;
  uint64_t frame = 0;  // the frame in which it began, or 0
};

/// `frames` may be kNoSeries.
DetailedPoint with_details(Reader& reader, const Snapshot& snapshot, SeriesIndex frames, const PlotPoint& point);

struct PlotSelection {
  static constexpr size_t kMostListed = 200;

  uint64_t count = 0;
  int64_t total = 0;
  Range span{0, 0};                     // from the first begin to the last end
  std::vector<DetailedPoint> greatest;  // greatest first
};

/// Points of unknown value are in no box. Returns nullopt if cancelled.
std::optional<PlotSelection> select_points(Reader& reader, const Snapshot& snapshot, const PlotSource& source,
                                           const PlotBox& box, SeriesIndex frames, const OnProgress& on_progress = {});

}  // namespace kymo::analysis
