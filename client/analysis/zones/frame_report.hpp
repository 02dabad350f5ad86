#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/analysis/zones/distribution.hpp"
#include "client/analysis/zones/point_lookup.hpp"

namespace kymo::analysis {

/// Of the frames of one series that overlap a range, and whose length is known.
struct FrameReport {
  static constexpr size_t kSlowest = 20;

  SeriesIndex series{0};
  Distribution lengths;
  Nanos limit = 0;  // frames that are longer are over budget
  uint64_t over_budget = 0;
  std::vector<Frame> slowest;
  std::optional<Frame> median;  // the first of that length
};

/// Of the scope's range; with an area, of the frames that have any of it. Without a `budget`, the limit is that of the
/// timeline's slow frames. None if it was cancelled.
std::optional<FrameReport> frame_report(Reader& reader, const Snapshot& snapshot, SeriesIndex series,
                                        const Scope& scope, Nanos budget, const OnProgress& on_progress = {});

/// The series of frames.
std::vector<SeriesIndex> frame_series(const Snapshot& snapshot);

/// None if there is no such frame.
std::optional<Frame> frame_numbered(Reader& reader, const Series& series, uint64_t number);

/// Self times in the median frame, as old, and in `frame`, as new; the greatest increase first. Both must have ended.
/// Of the scope, only its threads and its `state` count.
std::vector<Difference> against_median(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                       const Frame& median, const Frame& frame);

}  // namespace kymo::analysis
