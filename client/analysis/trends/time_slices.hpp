// Cuts a capture's time into the slices that a plot adds up over: its frames, or intervals of one length.
#pragma once

#include <span>

#include "client/analysis/zones/point_lookup.hpp"

namespace kymo::analysis {

struct Slicing {
  SeriesIndex frames = kNoSeries;
  Nanos interval = 0;  // used if there is no series of frames; intervals count from the capture's start

  bool operator==(const Slicing&) const = default;
};

struct TimeSlice {
  Range span;
  uint64_t frame = 0;  // the frame's number, or 0 for an interval

  bool operator==(const TimeSlice&) const = default;
};

/// The least of 1, 2, 5, 10, 20 and so on that is not below `least`.
int64_t round_step(double least);

/// A round length that cuts `range` into at most 250 intervals.
Nanos interval_for(Range range);

/// Gives the slices that overlap `range`, whole and in order, in batches of bounded size. Frames of unknown length are
/// left out, and so are those that a cut capture has only in part. Stops and returns false when `visit` does.
bool visit_slices(Reader& reader, const Snapshot& snapshot, Slicing slicing, Range range,
                  const std::function<bool(std::span<const TimeSlice>)>& visit);

/// The series of the gaps in which these tracks may have lost events. Tasks, spans and the like are derived from the
/// events of any thread, so for them these are the gaps of all threads of their process.
std::vector<SeriesIndex> gap_series_of(const Snapshot& snapshot, const std::vector<TrackIndex>& tracks);

/// Gives the parts of a series' gaps that are in `range`.
void visit_gaps(Reader& reader, const Series& gaps, Range range, const std::function<void(Range)>& visit);

}  // namespace kymo::analysis
