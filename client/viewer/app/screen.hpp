// Lays out one frame of the window: the bars, the panels and the open dialog.
#pragma once

#include "client/viewer/app/workspace.hpp"
#include "client/viewer/panels/panels.hpp"

namespace kymo::viewer {

/// Shows the open dialog, or the progress of a job.
void show_dialogs(const WindowStyle& style, Workspace& workspace, ControlPositions& positions);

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
