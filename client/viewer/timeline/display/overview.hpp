// Builds the overview: the small picture of the whole capture above the timeline.
#pragma once

#include "client/viewer/timeline/display/overlay.hpp"

namespace kymo::viewer {

/// The whole capture in a small picture: stack depth and overhead, and under them the frames, if there are any, and a
/// scale.
struct Overview {
  /// Limits that bound the overview's cost. It reads at most `kMostLevels` levels, of the threads with the most zones:
  /// `kMostThreads` threads that span the whole capture, or more that are shorter. Past that limit, a thread of at most
  /// `kShortThreadColumns` columns is still read if it fills a blank.
  static constexpr size_t kShortThreadColumns = 16;
  static constexpr size_t kMostThreads = 16;
  static constexpr uint32_t kMostLevels = 32;

  TimeView view;
  DisplayList list;
  std::optional<SeriesIndex> frames;  // the series of the frames that are shown
  int frames_top = 0;
  int scale_top = 0;
  std::vector<Tick> ticks;  // empty if the overview is too low for a scale
};

/// `view_context` has the overview's own view and height.
Overview make_overview(const ViewContext& view_context);

}  // namespace kymo::viewer
