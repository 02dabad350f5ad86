#include "client/viewer/app/commands.hpp"

#include <GLFW/glfw3.h>

#include <cmath>

#include "client/capture/model/text.hpp"
#include "client/viewer/app/command_parts.hpp"
#include "client/viewer/app/source_commands.hpp"
#include "client/viewer/models/dialogs/layout_prompts.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "client/viewer/widgets/icons.hpp"

namespace kymo::viewer {
namespace {

constexpr int kShift = Key::kShift;
constexpr int kControl = Key::kControl;
constexpr int kAlt = Key::kAlt;
constexpr double kZoomStep = 1.5;
constexpr double kPanShare = 0.08;

Timeline& timeline(const Workspace& workspace) {
  return workspace.document()->timeline();
}

Views& views(const Workspace& workspace) {
  return workspace.document()->views;
}

void pan(Workspace& workspace, double direction) {
  timeline(workspace).viewport().pan(direction * std::round(kPanShare * timeline(workspace).view().width()));
}

void scroll(Workspace& workspace, int direction) {
  const Scene& scene = timeline(workspace).scene();
  timeline(workspace).track_area().scroll_to(scene.scroll + direction * 3 * scene.metrics.line);
}

void clear(Workspace& workspace) {
  timeline(workspace).selector().select(std::nullopt);
  workspace.document()->models.choose_function(std::nullopt, timeline(workspace));
  timeline(workspace).set_caret(std::nullopt);
  workspace.document()->show_finder(false);
  workspace.window_state.is_pinning = workspace.window_state.tree_has_focus = false;
  workspace.notices.error.clear();
}

template <bool TrackChoices::*Choice>
void flip_choice(Workspace& workspace) {
  bool& choice = timeline(workspace).edit_tracks().*Choice;
  choice = !choice;
}

template <bool TrackChoices::*Choice>
bool is_chosen(const Workspace& workspace) {
  return workspace.document() != nullptr && timeline(workspace).tracks().*Choice;
}

enum class ThreadSize { automatic, collapsed, expanded };

void size_threads(Workspace& workspace, ThreadSize size) {
  TrackChoices& tracks = timeline(workspace).edit_tracks();
  tracks.collapses_threads = size == ThreadSize::collapsed;
  tracks.expands_threads = size == ThreadSize::expanded;
  for (std::set<TrackKey>* keys : {&tracks.toggled, &tracks.opened})
    std::erase_if(*keys, [](const TrackKey& key) { return key.kind == DisplayKind::zones; });
}

template <TrackOrder Order>
Action track_order(const char* title) {
  return {"Sort",
          title,
          nullptr,
          "",
          {},
          Action::Needs::data,
          [](Workspace& it) { timeline(it).edit_tracks().order = Order; },
          [](const Workspace& it) { return it.document() != nullptr && timeline(it).tracks().order == Order; }};
}

void show_all_tracks(Workspace& workspace) {
  TrackChoices& tracks = timeline(workspace).edit_tracks();
  tracks.shows_code = tracks.shows_data = tracks.shows_auxiliary = true;
  tracks.hides_idle = false;
  tracks.hidden.clear();
  tracks.context = {};
  workspace.document()->set_filter("");
}

void change_rows(Workspace& workspace, int pixels) {
  int& height = timeline(workspace).edit_tracks().row_height;
  height = std::clamp(height + pixels, TrackChoices::kLeastRow, TrackChoices::kGreatestRow);
  workspace.preferences.row_height = height;
}

void change_scale(Workspace& workspace, float step) {
  float& scale = workspace.preferences.scale;
  scale = std::clamp(scale + step, Preferences::kLeastScale, Preferences::kGreatestScale);
}

void flip_function(Workspace& workspace) {
  const NameId name = *workspace.document()->models.function();
  if (timeline(workspace).edit_tracks().functions.erase(workspace.document()->capture->dictionary.text(name)) == 0)
    timeline(workspace).track_area().show_function(name);
}

void ask_for_function(Workspace& workspace) {
  Document& document = *workspace.document();
  const std::string& name = document.capture->dictionary.text(*document.models.function());
  document.finder.form = {{"^" + quoted_for_expression(valid_utf8(name)) + "$"}, true};
  document.show_finder(true);
  document.finder.wants_focus = false;
}

void flip_scope_to_matches(Workspace& workspace) {
  Document& document = *workspace.document();
  document.models.choice.where =
      document.has_matches_as_scope() ? std::vector<ZoneQuery>() : std::vector{document.finder.search->query()};
  if (!document.models.choice.where.empty() && !workspace.preferences.is_showing(PanelKind::groups) &&
      !workspace.preferences.is_showing(PanelKind::statistics) && !workspace.preferences.is_showing(PanelKind::flame))
    workspace.preferences.show(PanelKind::tree);
}

void step_match(Workspace& workspace, int direction) {
  go_to_match(timeline(workspace), direction, workspace.preferences.snaps_to_matches ? Reveal::fit : Reveal::none);
}

void show_events(Workspace& workspace) {
  workspace.preferences.show(Preferences::Tab::events);
  workspace.document()->events.search_wants_focus = true;
}

void step_view(Workspace& workspace, int direction) {
  Views& all = views(workspace);
  all.show((all.current_index() + (direction > 0 ? 1 : all.size() - 1)) % all.size());
}

template <Nanos Length>
Action bin(const char* title) {
  return {"Bin",
          title,
          nullptr,
          "",
          {},
          Action::Needs::data,
          [](Workspace& it) { timeline(it).edit_tracks().bin = Length; },
          [](const Workspace& it) { return it.document() != nullptr && timeline(it).tracks().bin == Length; }};
}

void set_marker(Workspace& workspace, size_t marker) {
  auto markers = timeline(workspace).marks().now().markers;
  markers[marker] = timeline(workspace).cursor().time_for_mark();
  timeline(workspace).marks().set_markers(markers[0], markers[1]);
}

void mark_selection(Workspace& workspace) {
  const Range span = timeline(workspace).scene().selected->description.span;
  timeline(workspace).marks().set_markers(span.from, span.to);
}

void go_to_marker(Workspace& workspace, size_t marker) {
  if (const std::optional<Nanos> time = timeline(workspace).marks().now().markers[marker])
    go_to_time(timeline(workspace), *time);
}

std::vector<Action> make_actions() {
  using enum Action::Needs;
  using enum Action::Location;
  using Purpose = FileChooser::Purpose;
  // clang-format off
  std::vector<Action> table{
      {"File", "Open…", icon::kOpen, "Ctrl+O", {{'O', kControl}}, nothing,
       [](Workspace& it) { it.dialogs.choose_file(Purpose::open, it.document()); }},
      {"File", "Save", icon::kSave, "Ctrl+S", {{'S', kControl}}, data,
       [](Workspace& it) { it.saver.save(); }},
      {"File", "Save as…", nullptr, "Ctrl+Shift+S", {{'S', kControl | kShift}}, data,
       [](Workspace& it) { it.dialogs.choose_file(Purpose::save, it.document()); }},
      {"File", "Export…", nullptr, "Ctrl+Shift+E", {{'E', kControl | kShift}}, data,
       [](Workspace& it) { it.dialogs.open_export_form(*it.document()); }},
      {"File", "Print…", nullptr, "Ctrl+Shift+P", {{'P', kControl | kShift}}, data,
       [](Workspace& it) { it.printer.open_print_form(it.window_name); }},
      group({"File", "Launch a program…", nullptr, "Ctrl+Shift+R", {{'R', kControl | kShift}}, nothing,
       [](Workspace& it) { it.dialogs.open_launch_form(); }}),
      {"File", "Attach to a process…", nullptr, "Ctrl+Shift+A", {{'A', kControl | kShift}}, nothing,
       [](Workspace& it) { it.switcher.choose_process(); }},
      {"File", "Connections…", nullptr, "Ctrl+Shift+O", {{'O', kControl | kShift}}, session,
       [](Workspace& it) { it.dialogs.open<ConnectionsForm>(); }},
      {"File", "Relaunch", icon::kRelaunch, "Ctrl+R", {{'R', kControl}}, launched,
       [](Workspace& it) { it.switcher.relaunch(); }},
      {"File", "Load symbols…", nullptr, "", {}, finished, [](Workspace& it) { it.dialogs.ask(symbols_prompt(it)); }},
      group({"File", "Stop recording", icon::kStop, "Ctrl+E", {{'E', kControl}}, recording,
       [](Workspace& it) { it.document()->stop_recording(); }}),
      {"File", "Close", nullptr, "Ctrl+W", {{'W', kControl}}, document,
       [](Workspace& it) { it.switcher.close(); }},
      {"File", "Quit", nullptr, "Ctrl+Q", {{'Q', kControl}}, nothing,
       [](Workspace& it) { it.switcher.quit(); }},

      {"View", "Zoom in", icon::kZoomIn, "W or +", {{'W'}, {'+'}, {'='}, {GLFW_KEY_KP_ADD}}, data,
       [](Workspace& it) { zoom_at_cursor(timeline(it), kZoomStep); }},
      {"View", "Zoom out", icon::kZoomOut, "S or -", {{'S'}, {'-'}, {GLFW_KEY_KP_SUBTRACT}}, data,
       [](Workspace& it) { zoom_at_cursor(timeline(it), 1 / kZoomStep); }},
      {"View", "Zoom to the whole capture", icon::kAll, "Home", {{GLFW_KEY_HOME}}, data,
       [](Workspace& it) { timeline(it).viewport().show_all(); }},
      in_context_menu({"View", "Zoom to the selection", icon::kSelection, "F", {{'F'}}, selection,
       [](Workspace& it) { timeline(it).selector().zoom_to_selection(); }}),
      in_context_menu({"View", "Zoom between the markers", nullptr, "Z", {{'Z'}}, markers,
       [](Workspace& it) { zoom_to_markers(timeline(it)); }}),
      group({"View", "Back", icon::kBack, "Alt+←", {{GLFW_KEY_LEFT, kAlt}}, back,
       [](Workspace& it) { timeline(it).viewport().revisit(-1); }}),
      {"View", "Forward", icon::kForward, "Alt+→", {{GLFW_KEY_RIGHT, kAlt}}, forward,
       [](Workspace& it) { timeline(it).viewport().revisit(1); }},
      group({"View", "Frame budget…", nullptr, "", {}, nothing,
       [](Workspace& it) { it.dialogs.ask(budget_prompt(it.preferences.frame_budget)); }}),
      {"View", "Side panel", nullptr, "Ctrl+1", {{'1', kControl}}, nothing,
       [](Workspace& it) { it.preferences.shows_details = !it.preferences.shows_details; },
       [](const Workspace& it) { return it.preferences.shows_details; }},
      {"View", "Bottom panel", nullptr, "Ctrl+2", {{'2', kControl}}, nothing,
       [](Workspace& it) { it.preferences.shows_tables = !it.preferences.shows_tables; },
       [](const Workspace& it) { return it.preferences.shows_tables; }},
      {"View", "Overview", nullptr, "Ctrl+3", {{'3', kControl}}, nothing,
       [](Workspace& it) { it.preferences.shows_overview = !it.preferences.shows_overview; },
       [](const Workspace& it) { return it.preferences.shows_overview; }},
      {"View", "The viewer's own frame times", nullptr, "Ctrl+5", {{'5', kControl}}, data,
       [](Workspace& it) {
         it.window_state.frame_times = it.window_state.frame_times ? std::nullopt : std::optional(FrameTimes());
       },
       [](const Workspace& it) { return it.window_state.frame_times.has_value(); }},
      group({"View", "Larger text", nullptr, "Ctrl++", {{'+', kControl}, {'=', kControl}, {GLFW_KEY_KP_ADD, kControl}},
       nothing, [](Workspace& it) { change_scale(it, 0.25F); }}),
      {"View", "Smaller text", nullptr, "Ctrl+-", {{'-', kControl}, {GLFW_KEY_KP_SUBTRACT, kControl}}, nothing,
       [](Workspace& it) { change_scale(it, -0.25F); }},
      {"View", "Light theme", nullptr, "Ctrl+T", {{'T', kControl}}, nothing,
       [](Workspace& it) { it.preferences.is_light = !it.preferences.is_light; },
       [](const Workspace& it) { return it.preferences.is_light; }},

      {"Go", "Pause the view", icon::kPause, "Space", {{' '}}, live_view,
       [](Workspace& it) { timeline(it).set_paused(!timeline(it).is_paused()); },
       [](const Workspace& it) { return it.document() != nullptr && timeline(it).is_paused(); }},
      {"Go", "Follow the newest data", icon::kFollow, "End or L", {{GLFW_KEY_END}, {'L'}}, data,
       [](Workspace& it) { timeline(it).follow(); },
       [](const Workspace& it) { return it.document() != nullptr && timeline(it).viewport().is_following(); }},
      group({"Go", "Slowest frame", icon::kSlowest, "X", {{'X'}}, frames,
       [](Workspace& it) { go_to_slowest_frame(timeline(it)); }}),
      {"Go", "Next slow frame", nullptr, "Shift+X", {{'X', kShift}}, frames,
       [](Workspace& it) { go_to_next_slow_frame(timeline(it)); }},
      {"Go", "Next frame", nullptr, "N", {{'N'}}, frames, [](Workspace& it) { step_frame(timeline(it), 1); }},
      {"Go", "Previous frame", nullptr, "Shift+N", {{'N', kShift}}, frames,
       [](Workspace& it) { step_frame(timeline(it), -1); }},
      group({"Go", "Start", nullptr, "Ctrl+Home", {{GLFW_KEY_HOME, kControl}}, data,
       [](Workspace& it) { go_to_time(timeline(it), timeline(it).scene().snapshot->begin); }}),
      {"Go", "End", nullptr, "Ctrl+End", {{GLFW_KEY_END, kControl}}, data,
       [](Workspace& it) { go_to_time(timeline(it), timeline(it).scene().snapshot->end); }},
      {"Go", "A time…", nullptr, "Ctrl+G", {{'G', kControl}}, data,
       [](Workspace& it) { it.dialogs.ask(time_prompt(timeline(it))); }},
      {"Go", "Caret", nullptr, "C", {{'C'}}, caret,
       [](Workspace& it) { go_to_time(timeline(it), *timeline(it).caret()); }},
      {"Go", "Marker 1", nullptr, "Alt+1", {{'1', kAlt}}, marker, [](Workspace& it) { go_to_marker(it, 0); }},
      {"Go", "Marker 2", nullptr, "Alt+2", {{'2', kAlt}}, marker, [](Workspace& it) { go_to_marker(it, 1); }},
      {"Go", "Next bookmark", nullptr, "K", {{'K'}}, bookmarks,
       [](Workspace& it) { go_to_bookmark(timeline(it), 1); }},
      {"Go", "Previous bookmark", nullptr, "Shift+K", {{'K', kShift}}, bookmarks,
       [](Workspace& it) { go_to_bookmark(timeline(it), -1); }},
      group({"Go", "Parent zone", nullptr, "↑", {{GLFW_KEY_UP}}, zone,
       [](Workspace& it) { walk_to(timeline(it), Relative::parent); }}),
      {"Go", "First child zone", nullptr, "↓", {{GLFW_KEY_DOWN}}, zone,
       [](Workspace& it) { walk_to(timeline(it), Relative::first_child); }},
      {"Go", "Previous zone", nullptr, "←", {{GLFW_KEY_LEFT}}, zone,
       [](Workspace& it) { walk_to(timeline(it), Relative::previous); }},
      {"Go", "Next zone", nullptr, "→", {{GLFW_KEY_RIGHT}}, zone,
       [](Workspace& it) { walk_to(timeline(it), Relative::next); }},
      group(in_context_menu({"Go", "Back along an arrow", nullptr, "[ or ,", {{'['}, {','}}, zone_or_interval,
       [](Workspace& it) { follow_arrow(timeline(it), LinkEnd::arrival); }})),
      in_context_menu({"Go", "On along an arrow", nullptr, "] or .", {{']'}, {'.'}}, zone_or_interval,
       [](Workspace& it) { follow_arrow(timeline(it), LinkEnd::departure); }}),
      group({"Go", "Earlier", nullptr, "A or ←", {{'A'}, {GLFW_KEY_LEFT}}, data, [](Workspace& it) { pan(it, -1); }}),
      {"Go", "Later", nullptr, "D or →", {{'D'}, {GLFW_KEY_RIGHT}}, data, [](Workspace& it) { pan(it, 1); }},
      {"Go", "Up", nullptr, "↑", {{GLFW_KEY_UP}}, data, [](Workspace& it) { scroll(it, -1); }},
      {"Go", "Down", nullptr, "↓", {{GLFW_KEY_DOWN}}, data, [](Workspace& it) { scroll(it, 1); }},
      {"Go", "Clear selection and caret", nullptr, "Esc", {{GLFW_KEY_ESCAPE}}, data, clear},

      {"Mark", "Undo", nullptr, "Ctrl+Z", {{'Z', kControl}}, undo, [](Workspace& it) { timeline(it).marks().undo(); }},
      {"Mark", "Redo", nullptr, "Ctrl+Y", {{'Y', kControl}, {'Z', kControl | kShift}}, redo,
       [](Workspace& it) { timeline(it).marks().redo(); }},
      group(in_context_menu({"Mark", "Set marker 1", nullptr, "1", {{'1'}, {GLFW_KEY_KP_1}}, data,
       [](Workspace& it) { set_marker(it, 0); }})),
      in_context_menu({"Mark", "Set marker 2", nullptr, "2", {{'2'}, {GLFW_KEY_KP_2}}, data,
       [](Workspace& it) { set_marker(it, 1); }}),
      in_context_menu({"Mark", "Put the markers on the selection", nullptr, "M", {{'M'}}, selection, mark_selection}),
      {"Mark", "Remove the markers", nullptr, "0", {{'0'}, {GLFW_KEY_KP_0}}, marker,
       [](Workspace& it) { timeline(it).marks().set_markers(std::nullopt, std::nullopt); }},
      in_context_menu({"Mark", "Add a bookmark…", icon::kBookmark, "B", {{'B'}}, data,
       [](Workspace& it) {
         it.dialogs.ask(new_bookmark_prompt(timeline(it), timeline(it).cursor().time_for_mark()));
       }}),
      {"Mark", "Remove the nearest bookmark", nullptr, "Shift+B", {{'B', kShift}}, bookmarks,
       [](Workspace& it) { timeline(it).marks().remove_bookmark_near(timeline(it).cursor().time_for_mark()); }},
      {"Mark", "Remove all bookmarks", nullptr, "", {}, bookmarks,
       [](Workspace& it) { timeline(it).marks().remove_bookmarks(); }},
      {"Mark", "Pin values on charts", icon::kPin, "P", {{'P'}}, data,
       [](Workspace& it) { it.window_state.is_pinning = !it.window_state.is_pinning; },
       [](const Workspace& it) { return it.window_state.is_pinning; }},

      {"Find", "Find zones", icon::kFind, "Ctrl+F", {{'F', kControl}}, data,
       [](Workspace& it) { it.document()->show_finder(true); }},
      in_context_menu({"Find", "Find all of this name", nullptr, "Shift+F", {{'F', kShift}}, function,
       ask_for_function}),
      in(find_bar, {"Find", "Previous match", icon::kPrevious, "Shift+F3 or Shift+Enter",
       {{GLFW_KEY_F3, kShift}, {GLFW_KEY_ENTER, kShift}}, search, [](Workspace& it) { step_match(it, -1); }}),
      in(find_bar, {"Find", "Next match", icon::kNext, "F3 or Enter",
       {{GLFW_KEY_F3}, {GLFW_KEY_ENTER}, {GLFW_KEY_KP_ENTER}}, search, [](Workspace& it) { step_match(it, 1); }}),
      in(find_bar, {"Find", "Snap matches into view", icon::kSnap, "", {}, nothing,
       [](Workspace& it) { it.preferences.snaps_to_matches = !it.preferences.snaps_to_matches; },
       [](const Workspace& it) { return it.preferences.snaps_to_matches; }}),
      in(find_bar, {"Find", "Use the matches as the scope", "Scope", "", {}, search, flip_scope_to_matches,
       [](const Workspace& it) { return it.document() != nullptr && it.document()->has_matches_as_scope(); }}),
      group({"Find", "Search messages", nullptr, "Ctrl+M", {{'M', kControl}}, data, show_events}),

      in(view_bar, {"Tracks", "X-Ray: colour by core", "X-Ray", "Y", {{'Y'}}, data,
       flip_choice<&TrackChoices::xray>, is_chosen<&TrackChoices::xray>}),
      in(view_bar, {"Tracks", "Samples HUD", "HUD", "Q", {{'Q'}}, data,
       [](Workspace& it) { it.document()->models.shows_hud = !it.document()->models.shows_hud; },
       [](const Workspace& it) { return it.document() != nullptr && it.document()->models.shows_hud; }}),
      {"Tracks", "Lines for switches and interrupts", nullptr, "J", {{'J'}}, data,
       flip_choice<&TrackChoices::shows_switches>, is_chosen<&TrackChoices::shows_switches>},
      {"Tracks", "All arrows for flows and wake-ups", nullptr, "Shift+J", {{'J', kShift}}, data,
       flip_choice<&TrackChoices::shows_arrows>, is_chosen<&TrackChoices::shows_arrows>},
      group(in(view_bar, {"Tracks", "Show threads", icon::kCode, "", {}, data,
       flip_choice<&TrackChoices::shows_code>, is_chosen<&TrackChoices::shows_code>})),
      in(view_bar, {"Tracks", "Show counters", icon::kData, "", {}, data,
       flip_choice<&TrackChoices::shows_data>, is_chosen<&TrackChoices::shows_data>}),
      in(view_bar, {"Tracks", "Show frames and messages", icon::kMessages, "", {}, data,
       flip_choice<&TrackChoices::shows_auxiliary>, is_chosen<&TrackChoices::shows_auxiliary>}),
      in(view_bar, {"Tracks", "Hide those with nothing in view", icon::kIdle, "H", {{'H'}}, data,
       flip_choice<&TrackChoices::hides_idle>, is_chosen<&TrackChoices::hides_idle>}),
      {"Tracks", "Show all", nullptr, "Shift+H", {{'H', kShift}}, data, show_all_tracks},
      group({"Tracks", "Collapse every thread", nullptr, "E", {{'E'}}, data,
       [](Workspace& it) { size_threads(it, ThreadSize::collapsed); }}),
      {"Tracks", "Expand every thread", nullptr, "Shift+E", {{'E', kShift}}, data,
       [](Workspace& it) { size_threads(it, ThreadSize::expanded); }},
      {"Tracks", "Size threads automatically", nullptr, "Alt+E", {{'E', kAlt}}, data,
       [](Workspace& it) { size_threads(it, ThreadSize::automatic); }},
      {"Tracks", "Keep the frames on top", nullptr, "", {}, frames,
       flip_choice<&TrackChoices::keeps_frames_on_top>, is_chosen<&TrackChoices::keeps_frames_on_top>},
      track_order<TrackOrder::automatic>("Sort automatically"),
      track_order<TrackOrder::activity>("Sort by activity"), track_order<TrackOrder::name>("Sort by name"),
      track_order<TrackOrder::start>("Sort by start"),
      group(in(ruler, {"Tracks", "Taller rows", icon::kTaller, "Ctrl+↑", {{GLFW_KEY_UP, kControl}}, data,
       [](Workspace& it) { change_rows(it, 2); }})),
      in(ruler, {"Tracks", "Shorter rows", icon::kExpanded, "Ctrl+↓", {{GLFW_KEY_DOWN, kControl}}, data,
       [](Workspace& it) { change_rows(it, -2); }}),
      group(in_context_menu({"Tracks", "Row for this function", nullptr, "R", {{'R'}}, function, flip_function})),
      {"Tracks", "Add a row for a function or a line…", nullptr, "Shift+R", {{'R', kShift}}, data,
       [](Workspace& it) { it.dialogs.ask(function_prompt(*it.document())); }},

      {"Filter", "Type a filter", nullptr, "Ctrl+L", {{'L', kControl}}, data,
       [](Workspace& it) { it.document()->filter_wants_focus = true; }},
      {"Filter", "Name and keep this filter…", nullptr, "", {}, filter,
       [](Workspace& it) {
         it.dialogs.ask(new_filter_prompt(it.preferences, it.notices, it.document()->filter_text));
       }},
      {"Filter", "Use a named filter…", nullptr, "Ctrl+Shift+L", {{'L', kControl | kShift}}, named_filters,
       [](Workspace& it) { it.dialogs.ask(use_filter_prompt(*it.document(), it.preferences)); }},
      {"Filter", "Delete a named filter…", nullptr, "", {}, named_filters,
       [](Workspace& it) { it.dialogs.ask(remove_filter_prompt(it.preferences)); }},

      bin<0>("Automatic"), group(bin<kMicrosecond>("1 µs")), bin<10 * kMicrosecond>("10 µs"),
      bin<100 * kMicrosecond>("100 µs"), bin<kMillisecond>("1 ms"), bin<10 * kMillisecond>("10 ms"),
      bin<100 * kMillisecond>("100 ms"), bin<kSecond>("1 s"),

      in(tabs, {"Layout", "New view", icon::kAdd, "Ctrl+N", {{'N', kControl}}, room_for_view,
       [](Workspace& it) { views(it).add(); }}),
      {"Layout", "Rename the view…", nullptr, "F2", {{GLFW_KEY_F2}}, data,
       [](Workspace& it) { it.dialogs.ask(rename_view_prompt(views(it), views(it).current_index())); }},
      {"Layout", "Close the view", nullptr, "Ctrl+Shift+W", {{'W', kControl | kShift}}, several_views,
       [](Workspace& it) { views(it).close(views(it).current_index()); }},
      {"Layout", "Next view", nullptr, "Ctrl+PgDn", {{GLFW_KEY_PAGE_DOWN, kControl}}, several_views,
       [](Workspace& it) { step_view(it, 1); }},
      {"Layout", "Previous view", nullptr, "Ctrl+PgUp", {{GLFW_KEY_PAGE_UP, kControl}}, several_views,
       [](Workspace& it) { step_view(it, -1); }},
      group({"Layout", "Save as a template…", nullptr, "", {}, data,
       [](Workspace& it) { it.dialogs.ask(save_template_prompt(*it.document(), it.notices)); }}),
      {"Layout", "Apply a template…", nullptr, "T", {{'T'}}, data,
       [](Workspace& it) { it.dialogs.ask(apply_template_prompt(*it.document())); }},
      {"Layout", "Delete a template…", nullptr, "", {}, nothing,
       [](Workspace& it) { it.dialogs.ask(remove_template_prompt(it.notices)); }},

      {"Help", "Find a command…", nullptr, "Ctrl+P", {{'P', kControl}}, nothing,
       [](Workspace& it) { it.dialogs.open<CommandPalette>(); }},
      {"Help", "Mouse and keys", nullptr, "F1", {{GLFW_KEY_F1}}, nothing,
       [](Workspace& it) { it.dialogs.open<HelpDialog>(); }},
  };
  // clang-format on
  const std::vector<Action> analysis = analysis_actions();
  table.insert(table.end() - 2, analysis.begin(), analysis.end());
  const std::vector<Action> reshaping = reshape_actions();
  table.insert(table.end() - 2, reshaping.begin(), reshaping.end());
  return table;
}

}  // namespace

std::span<const Action> actions() {
  static const std::vector<Action> table = make_actions();
  return table;
}

}  // namespace kymo::viewer
