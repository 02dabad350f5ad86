// What a cut must keep from outside its range, so that it answers as the original does for that range.
#pragma once

#include <set>

#include "client/analysis/range.hpp"
#include "client/capture/storage/reader.hpp"

namespace kymo::formats {

class CutEdges {
 public:
  /// `kept` says which tracks the cut has.
  CutEdges(Reader& reader, const Snapshot& snapshot, const std::vector<bool>& kept, Range range);

  /// Whether the track has a point at that time which is a counter's last value before the range, or the outer
  /// boundary of a frame at one of its edges.
  [[nodiscard]] bool has_point(TrackIndex track, Nanos time, bool is_frame) const {
    return points_.contains({track, time, is_frame});
  }

  /// The range with the whole of each zone that crosses its edges, unless that zone reaches far beyond them. The CPU
  /// time of such a zone, or its time in a state, needs schedules and states from all of its length.
  [[nodiscard]] Range context() const { return context_; }

 private:
  void add_points(Reader& reader, const Series& series, Range range);
  void add_zones(Reader& reader, const Track& track, Range range);

  std::set<std::tuple<TrackIndex, Nanos, bool>> points_;
  Range context_;
};

}  // namespace kymo::formats
