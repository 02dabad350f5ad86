// The parts of the window, one file each. A panel draws a state into its area, and passes on what the user does.
#pragma once

#include "client/viewer/app/command_widgets.hpp"
#include "client/viewer/models/workspace/clipboard.hpp"
#include "client/viewer/models/workspace/document_switcher.hpp"
#include "client/viewer/models/workspace/exporter.hpp"
#include "client/viewer/models/workspace/start_page_model.hpp"
#include "client/viewer/models/workspace/view_printer.hpp"
#include "client/viewer/models/workspace/window_state.hpp"
#include "client/viewer/paint/timeline_painter.hpp"
#include "client/viewer/widgets/canvas.hpp"

namespace kymo::viewer {

/// Where controls were drawn in the last frame, by name, so that a test can click them.
struct ControlPositions {
  bool are_wanted = false;
  std::map<std::string, Area> areas;

  /// Records the area of the last Dear ImGui item under `name`.
  void note(std::string_view name);
};

/// All that an analysis panel needs.
struct PanelContext {
  Canvas& canvas;
  const WindowStyle& style;
  Document& document;
  AnalysisModels& models;
  Preferences& preferences;
  WindowState& window_state;
  Dialogs& dialogs;
  Clipboard& clipboard;
  Exporter& exporter;
  CommandWidgets& commands;
  ControlPositions& positions;
  PanelKind tab{};  // the panel that is being drawn
};

void toolbar(const WindowStyle& style, const Area& area, Document* document, CommandWidgets& commands,
             ControlPositions& positions);
void view_bar(const WindowStyle& style, const Area& area, Document& document, const Preferences& preferences,
              WindowState& window_state, Dialogs& dialogs, CommandWidgets& commands, ControlPositions& positions);
void find_bar(const WindowStyle& style, const Area& area, Document& document, CommandWidgets& commands,
              ControlPositions& positions);
void status_bar(const WindowStyle& style, const Area& area, const Document& document, Preferences& preferences,
                const WindowState& window_state, const Notices& notices, Dialogs& dialogs, ControlPositions& positions);

struct StartPage {
  std::string address;
  std::string token;
  std::string tracy_address;
  std::string ssh_host;
  std::string ssh_filter;
};
void start_page(const WindowStyle& style, const Area& area, StartPageModel& start_model, Dialogs& dialogs,
                DocumentSwitcher& switcher, StartPage& page, ControlPositions& positions);
/// In place of the timeline, until a session's first data.
void waiting_page(const WindowStyle& style, const Area& area, const Document& document, DocumentSwitcher& switcher);

/// In place of that, while the session listens for programs that call.
void listening_page(const WindowStyle& style, const Area& area, const Document& document, DocumentSwitcher& switcher,
                    Clipboard& clipboard, const Notices& notices, ControlPositions& positions);

/// What the timeline's parts remember from frame to frame.
struct TimelinePanel {
  enum class DragHandle { none, left, middle, right };

  // A drag of the overview's box.
  DragHandle drag_handle = DragHandle::none;
  Range drag_start_range;
  Nanos drag_start_time = 0;

  std::optional<TrackHeader> dragged_track;  // by a drag, or for a menu
  std::optional<int> drop_line;              // where the dragged track would go
  int drop_height = 0;                       // of the chart that it would join
  std::optional<Area> enlarge_button;        // the enlarge button of the hovered chart
  bool is_enlarged = false;
  std::optional<Description> pointed_machine;  // whose name is under the pointer

  std::optional<Nanos> range_start;  // of a Shift-drag
  bool range_is_marked = false;
  std::optional<size_t> dragged_marker;
  double marker_offset = 0;
  std::optional<size_t> bookmark_card;
  std::string scale_text;
  bool edits_scale = false;
};
/// Handles and draws the whole timeline. It calls the names, ruler, overview and HUD functions below.
void timeline_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Document& document,
                    Preferences& preferences, WindowState& window_state, Dialogs& dialogs, CommandWidgets& commands,
                    bool is_busy, ControlPositions& positions);
void names_panel(const WindowStyle& style, const TimelineAreas& areas, TimelinePanel& panel, Document& document,
                 CommandWidgets& commands, ControlPositions& positions);
void ruler_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Document& document, Dialogs& dialogs,
                 CommandWidgets& commands, bool is_busy, ControlPositions& positions);
/// The overview and the scroll bar under the plot.
void overview_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Timeline& timeline);
void paint_overview(Canvas& canvas, const Scene& scene, const TimelineAreas& areas);
void handle_wheel(Timeline& timeline, double x, bool can_zoom);

void hud_panel(const WindowStyle& style, const Area& plot, Document& document, Preferences& preferences,
               ControlPositions& positions);
/// The floating statistics windows. New windows open to the left of `right`.
void statistics_windows(const PanelContext& panel, float right);
void details_panel(Canvas& canvas, const Area& area, Document& document, ControlPositions& positions);

// Some of the panels, which fill the current window. widgets/analysis_widgets.hpp declares the others.
void events_panel(const WindowStyle& style, Document& document, ControlPositions& positions);
void bookmarks_panel(const WindowStyle& style, Document& document, Dialogs& dialogs);
void capture_panel(const WindowStyle& style, const Document& document);

// The bodies of the dialogs.
void export_dialog(const WindowStyle& style, const Document& document, Dialogs& dialogs, Exporter& exporter,
                   ControlPositions& positions);
void print_dialog(const WindowStyle& style, Dialogs& dialogs, ViewPrinter& printer, ControlPositions& positions);
void launch_dialog(const WindowStyle& style, Dialogs& dialogs, DocumentSwitcher& switcher, ControlPositions& positions);
void connections_dialog(const WindowStyle& style, Document& document, ConnectionsForm& form,
                        ControlPositions& positions);
void inspector_dialog(const WindowStyle& style, Document& document, Preferences& preferences, Dialogs& dialogs,
                      ControlPositions& positions);
/// Returns true when the user accepts the typed name.
bool file_dialog(const WindowStyle& style, FileChooser& chooser);
void prompt_dialog(const WindowStyle& style, Dialogs& dialogs, const Document* document, ControlPositions& positions);
void palette_dialog(const WindowStyle& style, Dialogs& dialogs, CommandWidgets& commands);
/// A dialog's text field. Returns true for Enter.
bool focused_field(const WindowStyle& style, const char* hint, std::string& text, bool& wants_focus);

}  // namespace kymo::viewer
