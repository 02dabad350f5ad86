// The parts of the window, one file each. A panel draws a state into its area, and passes on what the user does.
#pragma once

#include "client/ui/timeline_painter.hpp"
#include "client/ui/workspace.hpp"

namespace kymo {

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

void timeline_panel(Canvas& canvas, const TimelineAreas& areas, Timeline& timeline);
void details_panel(const Look& look, const Area& area, Document& document);

// The tabs of the bottom panel, which fill the present window.
void statistics_panel(const Look& look, Document& document);
void capture_panel(const Look& look, const Document& document);

/// Whichever dialog the workspace needs, if any.
void dialogs(const Look& look, Workspace& workspace);
void file_dialog(const Look& look, Workspace& workspace);

}  // namespace kymo
