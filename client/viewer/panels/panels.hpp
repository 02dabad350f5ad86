// The parts of the window, one file each. A panel draws a state into its area, and passes on what the user does.
#pragma once

#include "client/viewer/app/workspace.hpp"
#include "client/viewer/paint/timeline_painter.hpp"
#include "client/viewer/widgets/canvas.hpp"

namespace kymo::viewer {

struct Action;

/// Where controls were drawn in the last frame, by name, so that a test can click them.
struct ControlPositions {
  bool are_wanted = false;
  std::map<std::string, Area> areas;

  /// The last item.
  void note(std::string_view name);
};

void menu_items(const Look& look, std::string_view menu, Workspace& workspace);
void submenu(const Look& look, const char* menu, Workspace& workspace);
/// The commands that are most wanted in the plot, as far as they can be used now.
void context_items(Workspace& workspace);
/// Those that act on the chosen function.
void function_items(Workspace& workspace);
void track_items(const Look& look, const TrackHeader& track, Workspace& workspace, ControlPositions& positions);
/// Shows the popup of that name, if it is open, and says whether it is.
bool popup_menu(const Look& look, const char* name, Workspace& workspace, const std::function<void()>& items);
void action_button(const Look& look, const Action& action, Workspace& workspace, ControlPositions& positions);

void toolbar(const Look& look, const Area& area, Workspace& workspace, ControlPositions& positions);
void view_bar(const Look& look, const Area& area, Workspace& workspace, ControlPositions& positions);
void find_bar(const Look& look, const Area& area, Workspace& workspace, ControlPositions& positions);
void status_bar(const Look& look, const Area& area, Workspace& workspace);

struct StartPage {
  std::string address;
  std::string token;
};
void start_page(const Look& look, const Area& area, Workspace& workspace, StartPage& page, ControlPositions& positions);
/// In place of the timeline, until a session's first data.
void waiting_page(const Look& look, const Area& area, Workspace& workspace);

/// What the timeline's parts remember from frame to frame.
struct TimelinePanel {
  enum class Grip { none, left, middle, right };

  // A drag of the overview's box.
  Grip grip = Grip::none;
  Range gripped_range;
  Nanos gripped_time = 0;

  std::optional<TrackHeader> gripped_track;  // by a drag, or for a menu
  std::optional<int> drop_line;              // where it would go
  std::optional<Area> enlarger;              // of the chart whose name is pointed at
  bool is_enlarged = false;

  std::optional<Nanos> range_start;  // of a Shift-drag
  bool range_is_marked = false;
  std::optional<size_t> gripped_marker;
  double marker_offset = 0;
  std::optional<size_t> bookmark_card;
  std::string scale_text;
  bool edits_scale = false;
};
/// All of the timeline, with the help of those after it.
void timeline_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Workspace& workspace,
                    ControlPositions& positions);
void names_panel(const Look& look, const TimelineAreas& areas, TimelinePanel& panel, Workspace& workspace,
                 ControlPositions& positions);
void ruler_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Workspace& workspace,
                 ControlPositions& positions);
/// The overview and the scroll bar under the plot.
void overview_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Timeline& timeline);
void paint_overview(Canvas& canvas, const Scene& scene, const TimelineAreas& areas);
void turn_wheel(Timeline& timeline, double x, bool can_zoom);

void hud_panel(const Look& look, const Area& plot, Workspace& workspace, ControlPositions& positions);
/// Those that float over the rest. New ones open left of `right`.
void statistics_windows(Canvas& canvas, float right, Workspace& workspace, ControlPositions& positions);
void details_panel(const Look& look, const Area& area, Document& document, ControlPositions& positions);

void bottom_panel(Canvas& canvas, const Area& area, Workspace& workspace, ControlPositions& positions);
// Some of its tabs, which fill the present window. analysis_widgets.hpp has the others.
void events_panel(const Look& look, Document& document, ControlPositions& positions);
void bookmarks_panel(const Look& look, Workspace& workspace);
void capture_panel(const Look& look, const Document& document);

/// Whichever dialog the workspace needs, if any.
void dialogs(const Look& look, Workspace& workspace, ControlPositions& positions);
void export_dialog(const Look& look, Workspace& workspace, ControlPositions& positions);
void print_dialog(const Look& look, Workspace& workspace, ControlPositions& positions);
void launch_dialog(const Look& look, Workspace& workspace, ControlPositions& positions);
void inspector_dialog(const Look& look, Workspace& workspace, ControlPositions& positions);
void file_dialog(const Look& look, Workspace& workspace);
void prompt_dialog(const Look& look, Workspace& workspace, ControlPositions& positions);
void palette_dialog(const Look& look, Workspace& workspace);
/// A dialog's text field. Returns true for Enter.
bool focused_field(const Look& look, const char* hint, std::string& text, bool& wants_focus);

}  // namespace kymo::viewer
