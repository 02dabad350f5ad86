// What a timeline shows at one moment, ready to be painted.
#pragma once

#include "client/viewer/timeline/describe/readout.hpp"
#include "client/viewer/timeline/display/arrows.hpp"
#include "client/viewer/timeline/display/overview.hpp"

namespace kymo::viewer {

/// An item that is pointed at or selected, as it is to be shown.
struct Focus {
  Description description;
  std::optional<Box> box;
};

/// All that a painter needs.
struct Scene {
  std::shared_ptr<const Snapshot> snapshot = std::make_shared<Snapshot>();
  DisplayList list;
  DisplayList kept;  // the tracks on top
  Metrics metrics;
  int scroll = 0;
  int content_height = 0;
  size_t left_out = 0;  // how many tracks are hidden or filtered out
  std::string span_label;
  Nanos bin = 0;  // as it is drawn
  Overlay overlay;
  Arrows arrows;

  Overview overview;
  Overlay overview_overlay;
  double view_left = 0;  // the view, in the overview's pixels
  double view_right = 0;

  std::optional<int> caret_x;
  std::string caret_label;  // empty without a caret
  std::shared_ptr<const FrameImage> caret_image;
  std::vector<TrackReadout> readouts;
  bool readouts_are_partial = false;

  std::optional<Focus> hovered;
  std::optional<Focus> selected;
  std::optional<NameId> highlight;

  // Of the search, if there is one.
  uint64_t matches = 0;
  double searched = 0;          // 1 once the count is whole
  uint64_t selected_match = 0;  // from 1; 0 if the selection is no match, or its rank is not known yet

  /// The header of the track at that y of the plot, or null.
  [[nodiscard]] const TrackHeader* header_at(int y) const;
};

}  // namespace kymo::viewer
