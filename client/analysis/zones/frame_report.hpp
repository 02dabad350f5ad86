// Statistics of frame lengths, and a comparison of one frame with the median frame.
#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/analysis/zones/distribution.hpp"
#include "client/analysis/zones/point_lookup.hpp"

namespace kymo::analysis {

/// Covers the frames of one series that overlap a range, and whose length is known.
struct FrameReport {
  static constexpr size_t kSlowest = 20;

  SeriesIndex series{0};
  Distribution lengths;
  Nanos limit = 0;  // frames that are longer are over budget
  uint64_t over_budget = 0;
  std::vector<Frame> slowest;
  std::optional<Frame> median;  // the first frame with the median length
};

/// Reports on the frames in the scope's range; with an `area`, on those that overlap that state. If `budget` is 0, the
/// limit is `slow_frame_length`. Returns nullopt if cancelled.
std::optional<FrameReport> frame_report(Reader& reader, const Snapshot& snapshot, SeriesIndex series,
                                        const Scope& scope, Nanos budget, const OnProgress& on_progress = {});

/// Visits those frames, in order. Returns false if it was cancelled.
bool visit_frames(Reader& reader, const Snapshot& snapshot, SeriesIndex series_index, const Scope& scope,
                  const OnProgress& on_progress, const std::function<void(Nanos begin, Nanos end)>& visit);

/// The indices of the series that hold frame boundaries.
std::vector<SeriesIndex> frame_series(const Snapshot& snapshot);

/// None if there is no such frame.
std::optional<Frame> frame_numbered(Reader& reader, const Series& series, uint64_t number);

/// Compares self times in `median`, as the old side, and in `frame`, as the new; the greatest increase is first. Both
/// frames must have ended. Only the scope's tracks and `state` are used. Tasks' time in queues is left out.
std::vector<Difference> against_median(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                       const Frame& median, const Frame& frame);

}  // namespace kymo::analysis
