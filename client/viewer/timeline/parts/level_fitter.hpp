// Finds how many rows each track needs for what is in view.
#pragma once

#include <unordered_set>

#include "client/viewer/timeline/layout.hpp"
#include "client/viewer/timeline/time_view.hpp"

namespace kymo::viewer {

/// A zoom or a jump fits the tracks afresh. While the view only pans or follows, a track may grow but never shrinks, so
/// that the tracks do not bob up and down.
class LevelFitter {
 public:
  [[nodiscard]] const TrackLevels& levels() const { return levels_; }

  /// Tells the fitter what `fit` is to measure. With `is_exact`, even a pan fits the tracks afresh.
  void set_view(const TimeView& view, bool is_following, bool is_exact);
  /// Returns true if the levels of any of `tracks` have changed. A track with a cache miss keeps those that it has.
  bool fit(Reader& reader, const Snapshot& snapshot, std::span<const PlacedTrack> tracks);

 private:
  TimeView view_;
  TrackLevels levels_;
  std::unordered_set<uint32_t> fitted_;  // the tracks that have been measured since the last zoom or jump
};

}  // namespace kymo::viewer
