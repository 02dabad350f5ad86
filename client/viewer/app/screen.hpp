// Lays out one frame of a window: the bars, the panels and the open dialog.
#pragma once

#include "client/viewer/app/side_panel_room.hpp"
#include "client/viewer/app/workspace.hpp"
#include "client/viewer/panels/panels.hpp"

namespace kymo::viewer {

/// Shows the open dialog, or the progress of a job. Unless it `is_here`, it only closes what this window still shows.
void show_dialogs(const WindowStyle& style, Workspace& workspace, ControlPositions& positions, bool is_here);

/// Divides a window among the panels. In each frame, the main window's screen is drawn first.
class Screen {
 public:
  void draw(Canvas& canvas, Workspace& workspace);

  [[nodiscard]] const TimelineAreas& timeline_areas() const { return timeline_areas_; }

  [[nodiscard]] const SidePanelRoom& side_panel() const { return side_panel_; }

  WindowId window = kMainWindow;
  std::optional<PixelPoint> origin;  // the window's position on the desktop, if that is known
  ControlPositions positions;

 private:
  void draw_main(Canvas& canvas, Workspace& workspace);
  void draw_document(Canvas& canvas, Area area, Workspace& workspace);
  void draw_timeline(const PanelContext& panel, Area area, bool is_busy);
  void draw_panel_window(Canvas& canvas, Workspace& workspace);
  PanelContext context_for(Canvas& canvas, Workspace& workspace, CommandWidgets& commands);

  SidePanelRoom side_panel_;
  StartPage start_page_;
  TimelineAreas timeline_areas_;
  TimelinePanel timeline_panel_;
};

}  // namespace kymo::viewer
