#pragma once

#include "client/viewer/panels/panels.hpp"

namespace kymo::viewer {

/// Divides the window among the panels.
class Screen {
 public:
  void draw(Canvas& canvas, Workspace& workspace);

  [[nodiscard]] const TimelineAreas& timeline_areas() const { return timeline_areas_; }

  ControlPositions positions;

 private:
  void draw_document(Canvas& canvas, Area area, Workspace& workspace);

  StartPage start_page_;
  TimelineAreas timeline_areas_;
  TimelinePanel timeline_panel_;
};

}  // namespace kymo::viewer
