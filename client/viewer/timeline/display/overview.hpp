#pragma once

#include "client/viewer/timeline/display/overlay.hpp"

namespace kymo::viewer {

/// The whole capture in a small picture: stack depth and overhead, and under them the frames, if there are any, and a
/// scale.
struct Overview {
  /// Its cost stays bounded because it reads only so many levels, and the threads with most zones: so many that last
  /// throughout, or more that are shorter.
  static constexpr size_t kShortThreadColumns = 16;
  static constexpr size_t kMostThreads = 16;
  static constexpr uint32_t kMostLevels = 32;

  TimeView view;
  DisplayList list;
  std::optional<SeriesIndex> frames;  // their series
  int frames_top = 0;
  int scale_top = 0;
  std::vector<Tick> ticks;  // none if it is too low for a scale
};

/// `view_context` has the overview's own view and height.
Overview make_overview(const ViewContext& view_context);

}  // namespace kymo::viewer
