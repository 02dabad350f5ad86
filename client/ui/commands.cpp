#include "client/ui/commands.hpp"

#include <GLFW/glfw3.h>

#include <cmath>

#include "client/ui/icons.hpp"

namespace kymo {
namespace {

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
  timeline(workspace).scroll_to(scene.scroll + direction * 3 * scene.metrics.row);
}

void clear(Workspace& workspace) {
  timeline(workspace).select(std::nullopt);
  timeline(workspace).highlight(std::nullopt);
  timeline(workspace).clear_caret();
  workspace.error.clear();
}

std::vector<Action> make_actions() {
  using enum Action::Needs;
  using Purpose = FileChooser::Purpose;
  // clang-format off
  return {
      {"File", "Open…", icon::kOpen, "Ctrl+O", {{'O', true}}, nothing,
       [](Workspace& it) { it.choose_file(Purpose::open); }},
      {"File", "Save…", icon::kSave, "Ctrl+S", {{'S', true}}, data,
       [](Workspace& it) { it.choose_file(Purpose::save); }},
      {"File", "Stop recording", icon::kStop, "Ctrl+E", {{'E', true}}, recording,
       [](Workspace& it) { it.document()->stop_recording(); }},
      {"File", "Close", nullptr, "Ctrl+W", {{'W', true}}, document,
       [](Workspace& it) { it.close(); }},
      {"File", "Quit", nullptr, "Ctrl+Q", {{'Q', true}}, nothing,
       [](Workspace& it) { it.quit(); }},

      {"View", "Zoom in", icon::kZoomIn, "W or +", {{'W'}, {'+'}, {'='}, {GLFW_KEY_KP_ADD}}, data,
       [](Workspace& it) { timeline(it).zoom(kZoomStep); }},
      {"View", "Zoom out", icon::kZoomOut, "S or -", {{'S'}, {'-'}, {GLFW_KEY_KP_SUBTRACT}}, data,
       [](Workspace& it) { timeline(it).zoom(1 / kZoomStep); }},
      {"View", "Zoom to the whole capture", icon::kAll, "Home", {{GLFW_KEY_HOME}}, data,
       [](Workspace& it) { timeline(it).show_all(); }},
      {"View", "Zoom to the selection", icon::kSelection, "F", {{'F'}}, selection,
       [](Workspace& it) { timeline(it).zoom_to_selection(); }},
      {"View", "Side panel", nullptr, "Ctrl+1", {{'1', true}}, nothing,
       [](Workspace& it) { it.preferences.shows_details = !it.preferences.shows_details; },
       [](const Workspace& it) { return it.preferences.shows_details; }},
      {"View", "Bottom panel", nullptr, "Ctrl+2", {{'2', true}}, nothing,
       [](Workspace& it) { it.preferences.shows_tables = !it.preferences.shows_tables; },
       [](const Workspace& it) { return it.preferences.shows_tables; }},
      {"View", "Light theme", nullptr, "Ctrl+T", {{'T', true}}, nothing,
       [](Workspace& it) { it.preferences.is_light = !it.preferences.is_light; },
       [](const Workspace& it) { return it.preferences.is_light; }},

      {"Go", "Pause the view", icon::kPause, "Space", {{' '}}, live_view,
       [](Workspace& it) { timeline(it).set_paused(!timeline(it).is_paused()); },
       [](const Workspace& it) { return it.document() != nullptr && timeline(it).is_paused(); }},
      {"Go", "Follow the newest data", icon::kFollow, "End or L", {{GLFW_KEY_END}, {'L'}}, data,
       [](Workspace& it) { timeline(it).follow(); },
       [](const Workspace& it) { return it.document() != nullptr && timeline(it).is_following(); }},
      {"Go", "Slowest frame", icon::kSlowest, "X", {{'X'}}, frames,
       [](Workspace& it) { timeline(it).go_to_slowest_frame(); }},
      {"Go", "Earlier", nullptr, "A or ←", {{'A'}, {GLFW_KEY_LEFT}}, data, [](Workspace& it) { pan(it, -1); }},
      {"Go", "Later", nullptr, "D or →", {{'D'}, {GLFW_KEY_RIGHT}}, data, [](Workspace& it) { pan(it, 1); }},
      {"Go", "Up", nullptr, "↑", {{GLFW_KEY_UP}}, data, [](Workspace& it) { scroll(it, -1); }},
      {"Go", "Down", nullptr, "↓", {{GLFW_KEY_DOWN}}, data, [](Workspace& it) { scroll(it, 1); }},
      {"Go", "Clear selection and caret", nullptr, "Esc", {{GLFW_KEY_ESCAPE}}, data, clear},

      {"Help", "Mouse and keys", nullptr, "F1", {{GLFW_KEY_F1}}, nothing,
       [](Workspace& it) { it.shows_help = true; }},
  };
  // clang-format on
}

}  // namespace

bool Action::is_enabled(const Workspace& workspace) const {
  const Document* document = workspace.document();
  if (document == nullptr) return needs == Needs::nothing;
  switch (needs) {
    case Needs::data: return document->has_data();
    case Needs::recording: return document->is_recording();
    case Needs::selection: return document->timeline.scene().selected.has_value();
    case Needs::frames: return document->summary().frame_boundaries > 1;
    case Needs::live_view: return document->phase() == Document::Phase::live || document->timeline.is_paused();
    default: return true;
  }
}

std::span<const Action> actions() {
  static const std::vector<Action> table = make_actions();
  return table;
}

void press(Key key, Workspace& workspace, bool is_typing) {
  if (workspace.has_dialog()) {
    if (key.code == GLFW_KEY_ESCAPE) workspace.cancel();
    if (workspace.is_asking() && key.code == GLFW_KEY_ENTER) workspace.answer(Workspace::Answer::save);
    if (workspace.is_asking() && key == Key{'D', true}) workspace.answer(Workspace::Answer::discard);
    return;
  }
  if (is_typing && !key.control) return;
  for (const Action& action : actions()) {
    if (std::count(action.keys.begin(), action.keys.end(), key) != 0 && action.is_enabled(workspace))
      return action.run(workspace);
  }
}

}  // namespace kymo
