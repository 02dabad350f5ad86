#include "client/ui/commands.hpp"

#include <GLFW/glfw3.h>

#include <cmath>
#include <cstring>
#include <sstream>

#include "client/timeline/navigation.hpp"
#include "client/ui/icons.hpp"

namespace kymo {
namespace {

constexpr int kShift = Key::kShift;
constexpr int kControl = Key::kControl;
constexpr int kAlt = Key::kAlt;
constexpr double kZoomStep = 1.5;
constexpr double kPanShare = 0.08;

Timeline& timeline(const Workspace& workspace) {
  return workspace.document()->timeline;
}

void pan(Workspace& workspace, double direction) {
  timeline(workspace).pan(direction * std::round(kPanShare * timeline(workspace).view().width()));
}

void scroll(Workspace& workspace, int direction) {
  const Scene& scene = timeline(workspace).scene();
  timeline(workspace).scroll_to(scene.scroll + direction * 3 * scene.metrics.line);
}

void clear(Workspace& workspace) {
  timeline(workspace).select(std::nullopt);
  timeline(workspace).highlight(std::nullopt);
  timeline(workspace).set_caret(std::nullopt);
  workspace.is_pinning = false;
  workspace.error.clear();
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

void collapse_threads(Workspace& workspace, bool collapses) {
  TrackChoices& tracks = timeline(workspace).edit_tracks();
  tracks.collapses_threads = collapses;
  std::erase_if(tracks.toggled, [](TrackId id) { return id.kind == TrackKind::thread; });
}

void show_all_tracks(Workspace& workspace) {
  TrackChoices& tracks = timeline(workspace).edit_tracks();
  tracks.shows_code = tracks.shows_data = tracks.shows_auxiliary = true;
  tracks.hides_idle = false;
  tracks.hidden.clear();
  workspace.document()->filter_text.clear();
  workspace.document()->apply_filter();
}

void change_rows(Workspace& workspace, int pixels) {
  int& height = workspace.preferences.row_height;
  height = std::clamp(height + pixels, Metrics::kLeastRow, Metrics::kGreatestRow);
}

void set_marker(Workspace& workspace, size_t place) {
  auto markers = timeline(workspace).marks.now().markers;
  markers[place] = timeline(workspace).time_for_mark();
  timeline(workspace).marks.set_markers(markers[0], markers[1]);
}

void mark_selection(Workspace& workspace) {
  const Range span = timeline(workspace).scene().selected->description.span;
  timeline(workspace).marks.set_markers(span.from, span.to);
}

void go_to_marker(Workspace& workspace, size_t place) {
  if (const std::optional<Nanos> time = timeline(workspace).marks.now().markers[place])
    go_to_time(timeline(workspace), *time);
}

std::vector<Action> make_actions() {
  using enum Action::Needs;
  using Purpose = FileChooser::Purpose;
  // clang-format off
  return {
      {"File", "Open…", icon::kOpen, "Ctrl+O", {{'O', kControl}}, nothing,
       [](Workspace& it) { it.choose_file(Purpose::open); }},
      {"File", "Save", icon::kSave, "Ctrl+S", {{'S', kControl}}, data,
       [](Workspace& it) { it.save(); }},
      {"File", "Save as…", nullptr, "Ctrl+Shift+S", {{'S', kControl | kShift}}, data,
       [](Workspace& it) { it.choose_file(Purpose::save); }},
      {"File", "Stop recording", icon::kStop, "Ctrl+E", {{'E', kControl}}, recording,
       [](Workspace& it) { it.document()->stop_recording(); }},
      {"File", "Close", nullptr, "Ctrl+W", {{'W', kControl}}, document,
       [](Workspace& it) { it.close(); }},
      {"File", "Quit", nullptr, "Ctrl+Q", {{'Q', kControl}}, nothing,
       [](Workspace& it) { it.quit(); }},

      {"View", "Zoom in", icon::kZoomIn, "W or +", {{'W'}, {'+'}, {'='}, {GLFW_KEY_KP_ADD}}, data,
       [](Workspace& it) { timeline(it).zoom(kZoomStep); }},
      {"View", "Zoom out", icon::kZoomOut, "S or -", {{'S'}, {'-'}, {GLFW_KEY_KP_SUBTRACT}}, data,
       [](Workspace& it) { timeline(it).zoom(1 / kZoomStep); }},
      {"View", "Zoom to the whole capture", icon::kAll, "Home", {{GLFW_KEY_HOME}}, data,
       [](Workspace& it) { timeline(it).show_all(); }},
      {"View", "Zoom to the selection", icon::kSelection, "F", {{'F'}}, selection,
       [](Workspace& it) { timeline(it).zoom_to_selection(); }},
      {"View", "Zoom between the markers", nullptr, "Z", {{'Z'}}, markers,
       [](Workspace& it) { zoom_to_markers(timeline(it)); }},
      {"View", "Back", icon::kBack, "Alt+←", {{GLFW_KEY_LEFT, kAlt}}, back,
       [](Workspace& it) { timeline(it).revisit(-1); }},
      {"View", "Forward", icon::kForward, "Alt+→", {{GLFW_KEY_RIGHT, kAlt}}, forward,
       [](Workspace& it) { timeline(it).revisit(1); }},
      {"View", "Frame budget…", nullptr, "", {}, nothing,
       [](Workspace& it) { it.prompt = budget_prompt(it.preferences.frame_budget); }},
      {"View", "Side panel", nullptr, "Ctrl+1", {{'1', kControl}}, nothing,
       [](Workspace& it) { it.preferences.shows_details = !it.preferences.shows_details; },
       [](const Workspace& it) { return it.preferences.shows_details; }},
      {"View", "Bottom panel", nullptr, "Ctrl+2", {{'2', kControl}}, nothing,
       [](Workspace& it) { it.preferences.shows_tables = !it.preferences.shows_tables; },
       [](const Workspace& it) { return it.preferences.shows_tables; }},
      {"View", "Overview", nullptr, "Ctrl+3", {{'3', kControl}}, nothing,
       [](Workspace& it) { it.preferences.shows_overview = !it.preferences.shows_overview; },
       [](const Workspace& it) { return it.preferences.shows_overview; }},
      {"View", "Light theme", nullptr, "Ctrl+T", {{'T', kControl}}, nothing,
       [](Workspace& it) { it.preferences.is_light = !it.preferences.is_light; },
       [](const Workspace& it) { return it.preferences.is_light; }},

      {"Go", "Pause the view", icon::kPause, "Space", {{' '}}, live_view,
       [](Workspace& it) { timeline(it).set_paused(!timeline(it).is_paused()); },
       [](const Workspace& it) { return it.document() != nullptr && timeline(it).is_paused(); }},
      {"Go", "Follow the newest data", icon::kFollow, "End or L", {{GLFW_KEY_END}, {'L'}}, data,
       [](Workspace& it) { timeline(it).follow(); },
       [](const Workspace& it) { return it.document() != nullptr && timeline(it).is_following(); }},
      {"Go", "Slowest frame", icon::kSlowest, "X", {{'X'}}, frames,
       [](Workspace& it) { go_to_slowest_frame(timeline(it)); }},
      {"Go", "Next slow frame", nullptr, "Shift+X", {{'X', kShift}}, frames,
       [](Workspace& it) { go_to_next_slow_frame(timeline(it)); }},
      {"Go", "Next frame", nullptr, "N", {{'N'}}, frames, [](Workspace& it) { step_frame(timeline(it), 1); }},
      {"Go", "Previous frame", nullptr, "Shift+N", {{'N', kShift}}, frames,
       [](Workspace& it) { step_frame(timeline(it), -1); }},
      {"Go", "Start", nullptr, "Ctrl+Home", {{GLFW_KEY_HOME, kControl}}, data,
       [](Workspace& it) { go_to_time(timeline(it), timeline(it).scene().snapshot->begin); }},
      {"Go", "End", nullptr, "Ctrl+End", {{GLFW_KEY_END, kControl}}, data,
       [](Workspace& it) { go_to_time(timeline(it), timeline(it).scene().snapshot->end); }},
      {"Go", "A time…", nullptr, "Ctrl+G", {{'G', kControl}}, data,
       [](Workspace& it) { it.prompt = time_prompt(timeline(it)); }},
      {"Go", "Caret", nullptr, "C", {{'C'}}, caret,
       [](Workspace& it) { go_to_time(timeline(it), *timeline(it).caret()); }},
      {"Go", "Marker 1", nullptr, "Alt+1", {{'1', kAlt}}, marker, [](Workspace& it) { go_to_marker(it, 0); }},
      {"Go", "Marker 2", nullptr, "Alt+2", {{'2', kAlt}}, marker, [](Workspace& it) { go_to_marker(it, 1); }},
      {"Go", "Next bookmark", nullptr, "K", {{'K'}}, bookmarks,
       [](Workspace& it) { go_to_bookmark(timeline(it), 1); }},
      {"Go", "Previous bookmark", nullptr, "Shift+K", {{'K', kShift}}, bookmarks,
       [](Workspace& it) { go_to_bookmark(timeline(it), -1); }},
      {"Go", "Parent zone", nullptr, "↑", {{GLFW_KEY_UP}}, zone,
       [](Workspace& it) { walk_to(timeline(it), Relative::parent); }},
      {"Go", "First child zone", nullptr, "↓", {{GLFW_KEY_DOWN}}, zone,
       [](Workspace& it) { walk_to(timeline(it), Relative::first_child); }},
      {"Go", "Previous zone", nullptr, "←", {{GLFW_KEY_LEFT}}, zone,
       [](Workspace& it) { walk_to(timeline(it), Relative::previous); }},
      {"Go", "Next zone", nullptr, "→", {{GLFW_KEY_RIGHT}}, zone,
       [](Workspace& it) { walk_to(timeline(it), Relative::next); }},
      {"Go", "Earlier", nullptr, "A or ←", {{'A'}, {GLFW_KEY_LEFT}}, data, [](Workspace& it) { pan(it, -1); }},
      {"Go", "Later", nullptr, "D or →", {{'D'}, {GLFW_KEY_RIGHT}}, data, [](Workspace& it) { pan(it, 1); }},
      {"Go", "Up", nullptr, "↑", {{GLFW_KEY_UP}}, data, [](Workspace& it) { scroll(it, -1); }},
      {"Go", "Down", nullptr, "↓", {{GLFW_KEY_DOWN}}, data, [](Workspace& it) { scroll(it, 1); }},
      {"Go", "Clear selection and caret", nullptr, "Esc", {{GLFW_KEY_ESCAPE}}, data, clear},

      {"Mark", "Undo", nullptr, "Ctrl+Z", {{'Z', kControl}}, undo, [](Workspace& it) { timeline(it).marks.undo(); }},
      {"Mark", "Redo", nullptr, "Ctrl+Y", {{'Y', kControl}, {'Z', kControl | kShift}}, redo,
       [](Workspace& it) { timeline(it).marks.redo(); }},
      {"Mark", "Set marker 1", nullptr, "1", {{'1'}, {GLFW_KEY_KP_1}}, data, [](Workspace& it) { set_marker(it, 0); }},
      {"Mark", "Set marker 2", nullptr, "2", {{'2'}, {GLFW_KEY_KP_2}}, data, [](Workspace& it) { set_marker(it, 1); }},
      {"Mark", "Put the markers on the selection", nullptr, "M", {{'M'}}, selection, mark_selection},
      {"Mark", "Remove the markers", nullptr, "0", {{'0'}, {GLFW_KEY_KP_0}}, marker,
       [](Workspace& it) { timeline(it).marks.set_markers(std::nullopt, std::nullopt); }},
      {"Mark", "Add a bookmark…", icon::kBookmark, "B", {{'B'}}, data,
       [](Workspace& it) { it.prompt = new_bookmark_prompt(timeline(it), timeline(it).time_for_mark()); }},
      {"Mark", "Pin values on charts", icon::kPin, "P", {{'P'}}, data,
       [](Workspace& it) { it.is_pinning = !it.is_pinning; },
       [](const Workspace& it) { return it.is_pinning; }},

      {"Tracks", "Show or hide threads", icon::kCode, "", {}, data,
       flip_choice<&TrackChoices::shows_code>, is_chosen<&TrackChoices::shows_code>},
      {"Tracks", "Show or hide counters", icon::kData, "", {}, data,
       flip_choice<&TrackChoices::shows_data>, is_chosen<&TrackChoices::shows_data>},
      {"Tracks", "Show or hide frames and messages", icon::kMessages, "", {}, data,
       flip_choice<&TrackChoices::shows_auxiliary>, is_chosen<&TrackChoices::shows_auxiliary>},
      {"Tracks", "Hide those with nothing in view", icon::kIdle, "H", {{'H'}}, data,
       flip_choice<&TrackChoices::hides_idle>, is_chosen<&TrackChoices::hides_idle>},
      {"Tracks", "Filter", nullptr, "Ctrl+L", {{'L', kControl}}, data,
       [](Workspace& it) { it.document()->filter_wants_focus = true; }},
      {"Tracks", "Show all", nullptr, "Shift+H", {{'H', kShift}}, data, show_all_tracks},
      {"Tracks", "Collapse every thread", nullptr, "E", {{'E'}}, data, [](Workspace& it) { collapse_threads(it, true); }},
      {"Tracks", "Expand every thread", nullptr, "Shift+E", {{'E', kShift}}, data,
       [](Workspace& it) { collapse_threads(it, false); }},
      {"Tracks", "Taller rows", nullptr, "Ctrl+↑", {{GLFW_KEY_UP, kControl}}, data,
       [](Workspace& it) { change_rows(it, 2); }},
      {"Tracks", "Shorter rows", nullptr, "Ctrl+↓", {{GLFW_KEY_DOWN, kControl}}, data,
       [](Workspace& it) { change_rows(it, -2); }},

      {"Help", "Find a command…", nullptr, "Ctrl+P", {{'P', kControl}}, nothing,
       [](Workspace& it) { it.palette.emplace(); }},
      {"Help", "Mouse and keys", nullptr, "F1", {{GLFW_KEY_F1}}, nothing,
       [](Workspace& it) { it.shows_help = true; }},
  };
  // clang-format on
}

}  // namespace

bool Action::is_enabled(const Workspace& workspace) const {
  const Document* document = workspace.document();
  if (document == nullptr) return needs == Needs::nothing;
  const Timeline& view = document->timeline;
  const Annotations& marked = view.marks.now();
  switch (needs) {
    case Needs::data: return document->has_data();
    case Needs::recording: return document->is_recording();
    case Needs::selection: return document->timeline.scene().selected.has_value();
    case Needs::frames: return document->summary().frame_boundaries > 1;
    case Needs::live_view: return document->phase() == Document::Phase::live || document->timeline.is_paused();
    case Needs::zone: return view.selection() && view.selection()->zone;
    case Needs::marker: return marked.markers[0] || marked.markers[1];
    case Needs::markers: return marked.markers[0] && marked.markers[1];
    case Needs::bookmarks: return !marked.bookmarks.empty();
    case Needs::caret: return view.caret().has_value();
    case Needs::undo: return view.marks.can_undo();
    case Needs::redo: return view.marks.can_redo();
    case Needs::back: return view.history().can_go(-1);
    case Needs::forward: return view.history().can_go(1);
    default: return true;
  }
}

std::span<const Action> actions() {
  static const std::vector<Action> table = make_actions();
  return table;
}

std::vector<const Action*> find_actions(const Workspace& workspace, std::string_view query) {
  std::vector<const Action*> found;
  for (const Action& action : actions()) {
    const std::string name = std::string(action.menu) + " " + action.title;
    std::istringstream words{std::string(query)};
    bool matches = action.is_enabled(workspace);
    for (std::string word; matches && words >> word;) matches = strcasestr(name.c_str(), word.c_str()) != nullptr;
    if (matches) found.push_back(&action);
  }
  return found;
}

void press(Key key, Workspace& workspace, bool is_typing) {
  if (workspace.has_dialog()) {
    if (key.code == GLFW_KEY_ESCAPE) workspace.cancel();
    if (workspace.palette && key.code == GLFW_KEY_DOWN) ++workspace.palette->chosen;
    if (workspace.palette && key.code == GLFW_KEY_UP && workspace.palette->chosen != 0) --workspace.palette->chosen;
    if (workspace.is_asking() && key.code == GLFW_KEY_ENTER) workspace.answer(Workspace::Answer::save);
    if (workspace.is_asking() && key == Key{'D', kControl}) workspace.answer(Workspace::Answer::discard);
    return;
  }
  if (workspace.has_menu && key.code == GLFW_KEY_ESCAPE) {
    workspace.closes_menu = true;
    return;
  }
  if (is_typing && ((key.modifiers & kControl) == 0 || key.code == 'Z' || key.code == 'Y')) return;
  for (const Action& action : actions()) {
    if (std::count(action.keys.begin(), action.keys.end(), key) != 0 && action.is_enabled(workspace))
      return action.run(workspace);
  }
}

}  // namespace kymo
