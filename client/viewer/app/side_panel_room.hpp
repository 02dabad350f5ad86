// Decides when the side panel takes room, which is while there is a selection or a caret. Its coming and going resizes
// the timeline, and that must not pull a zone from under the pointer.
#pragma once

#include "client/viewer/paint/timeline_painter.hpp"

namespace kymo::viewer {

class SidePanelRoom {
 public:
  /// Call it in each frame, before the layout. A change waits while a button is down, a menu is open, or a click may
  /// still become a double click.
  void update(bool has_details, bool has_menu);
  /// Call it after the layout. If the panel has come for a click in a zoomed view, the view keeps its scale and loses
  /// its right end, so that nothing moves. It gets that end back when the panel goes.
  void keep_view_still(Timeline& timeline, const TimelineAreas& areas, const Style& style);

  [[nodiscard]] bool is_taken() const { return is_taken_; }
  /// Whether a change only waits for time to pass, and so needs a frame that no event will cause.
  [[nodiscard]] bool waits_for_time() const { return waits_for_time_; }

 private:
  bool is_taken_ = false;
  bool was_held_ = false;  // the last change had to wait
  bool is_held_ = false;
  bool has_changed_ = false;
  bool waits_for_time_ = false;
  bool has_cropped_ = false;
  float plot_left_ = 0;
};

}  // namespace kymo::viewer
