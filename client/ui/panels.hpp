// The parts of the window, one file each. A panel draws a state into its area, and passes on what the user does.
#pragma once

#include "client/ui/timeline_painter.hpp"
#include "client/ui/workspace.hpp"

namespace kymo {

void menu_items(std::string_view menu, Workspace& workspace);
void toolbar(const Look& look, const Area& area, Workspace& workspace);
void status_bar(const Look& look, const Area& area, Workspace& workspace);

struct StartPage {
  std::string address;
  std::string token;
  // Where they were last drawn.
  std::vector<std::pair<int, Area>> programs;  // by pid
  Area address_field;
  Area token_field;
};
void start_page(const Look& look, const Area& area, Workspace& workspace, StartPage& page);
/// In place of the timeline, until a session's first data.
void waiting_page(const Look& look, const Area& area, Workspace& workspace);

/// What the timeline's parts remember from frame to frame.
struct TimelinePanel {
  enum class Grip { none, left, middle, right };

  // A drag of the overview's box.
  Grip grip = Grip::none;
  Range gripped_range;
  Nanos gripped_time = 0;

  std::optional<TrackId> gripped_track;

  std::optional<int> drop_line;  // where it would go

  std::optional<Nanos> range_start;  // of a Shift-drag
  bool range_is_marked = false;
  std::optional<size_t> gripped_marker;
  double marker_offset = 0;
  std::optional<size_t> bookmark_card;
  Area delete_button;  // where the card's was last drawn
  std::string scale_text;
  bool edits_scale = false;
};
/// All of the timeline, with the help of those after it.
void timeline_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Workspace& workspace);
void names_panel(const Look& look, const TimelineAreas& areas, TimelinePanel& panel, Workspace& workspace);
void ruler_panel(const Look& look, const TimelineAreas& areas, TimelinePanel& panel, Workspace& workspace);
/// The overview and the scroll bar under the plot.
void overview_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Timeline& timeline);
void paint_overview(Canvas& canvas, const Scene& scene, const TimelineAreas& areas);
void turn_wheel(Timeline& timeline, double x, bool can_zoom);

void details_panel(const Look& look, const Area& area, Document& document);

// The tabs of the bottom panel, which fill the present window.
void statistics_panel(const Look& look, Document& document);
void bookmarks_panel(const Look& look, Workspace& workspace);
void capture_panel(const Look& look, const Document& document);

/// Whichever dialog the workspace needs, if any.
void dialogs(const Look& look, Workspace& workspace);
void file_dialog(const Look& look, Workspace& workspace);
void prompt_dialog(const Look& look, Workspace& workspace);
void palette_dialog(const Look& look, Workspace& workspace);
/// A dialog's text field. Returns true for Enter.
bool focused_field(const char* hint, std::string& text, bool& wants_focus);

}  // namespace kymo
