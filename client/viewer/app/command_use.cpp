// Decides when a command is enabled, and finds commands by search text and by key press.
#include <GLFW/glfw3.h>

#include <cstring>
#include <sstream>

#include "client/viewer/app/commands.hpp"
#include "client/viewer/app/workspace.hpp"

namespace kymo::viewer {
namespace {

bool is_enter(Key key) {
  return key.code == GLFW_KEY_ENTER || key.code == GLFW_KEY_KP_ENTER;
}

void press_in_export(Key key, Workspace& workspace) {
  const ExportFormat*& format = workspace.dialogs.export_form.format;
  if (key.code == GLFW_KEY_DOWN && format != &export_formats().back()) ++format;
  if (key.code == GLFW_KEY_UP && format != export_formats().data()) --format;
  if (is_enter(key)) workspace.exporter.accept_export();
}

void press_in_dialog(Key key, Workspace& workspace) {
  if (key.code == GLFW_KEY_ESCAPE) return workspace.cancel();
  auto* palette = workspace.dialogs.get<CommandPalette>();
  auto* prompt = workspace.dialogs.get<Prompt>();
  if (size_t* chosen = palette != nullptr ? &palette->chosen : prompt != nullptr ? &prompt->chosen : nullptr) {
    if (key.code == GLFW_KEY_DOWN) ++*chosen;
    if (key.code == GLFW_KEY_UP && *chosen != 0) --*chosen;
  }
  if (workspace.dialogs.is<PrintDialog>() && is_enter(key)) workspace.printer.accept_print();
  if (workspace.dialogs.is<ExportDialog>()) return press_in_export(key, workspace);
  if (workspace.dialogs.is<Exported>() && is_enter(key)) return workspace.cancel();
  if (workspace.dialogs.is<LaunchDialog>() && is_enter(key)) return workspace.switcher.accept_launch();
  if (auto* form = workspace.dialogs.get<ConnectionsForm>();
      form != nullptr && workspace.document() != nullptr && is_enter(key))
    return form->add(*workspace.document());
  if (workspace.dialogs.is<InspectorDialog>() && is_enter(key) && key.modifiers == Key::kControl)
    return workspace.dialogs.accept_inspectors(*workspace.document(), workspace.preferences);
  if (workspace.dialogs.is<UnsavedQuestion>() && is_enter(key))
    workspace.switcher.answer(DocumentSwitcher::Answer::save);
  if (workspace.dialogs.is<UnsavedQuestion>() && key == Key{'D', Key::kControl})
    workspace.switcher.answer(DocumentSwitcher::Answer::discard);
}

}  // namespace

bool Action::is_enabled(const Workspace& workspace) const {
  const Document* document = workspace.document();
  if (needs == Needs::launched) return workspace.host.launched().has_value();
  const Preferences& preferences = workspace.preferences;
  if (needs == Needs::own_arrangement) return preferences.arrangement.has_own();
  if (needs == Needs::saved_arrangements) return !preferences.arrangement.saved.empty();
  if (document == nullptr) return needs == Needs::nothing;
  const Timeline& view = document->timeline();
  const Annotations& marked = view.marks().now();
  switch (needs) {
    case Needs::data: return document->has_data();
    case Needs::session: return document->session() != nullptr;
    case Needs::recording: return document->is_recording();
    case Needs::selection: return document->timeline().scene().selected.has_value();
    case Needs::frames: return document->summary().frame_boundaries > 1;
    case Needs::live_view: return document->phase() == Document::Phase::live || document->timeline().is_paused();
    case Needs::zone: return view.selection() && view.selection()->zone;
    case Needs::zone_or_interval: return view.selection() && (view.selection()->zone || view.selection()->stretch);
    case Needs::state: return selected_state(view, document->capture->dictionary).has_value();
    case Needs::area:
      return document->models.function() || selected_state(view, document->capture->dictionary).has_value();
    case Needs::marker: return marked.markers[0] || marked.markers[1];
    case Needs::markers: return marked.markers[0] && marked.markers[1];
    case Needs::bookmarks: return !marked.bookmarks.empty();
    case Needs::caret: return view.caret().has_value();
    case Needs::undo: return view.marks().can_undo();
    case Needs::redo: return view.marks().can_redo();
    case Needs::back: return view.viewport().history().can_go(-1);
    case Needs::forward: return view.viewport().history().can_go(1);
    case Needs::function: return document->models.function().has_value();
    case Needs::earlier_function: return document->models.can_go_back();
    case Needs::finished: return document->has_data() && !document->is_recording();
    case Needs::sampled_zone:
      return document->models.function() && document->models.scope().scope.event == 0 &&
             document->summary().samples != 0;
    case Needs::tree_focus:
      return workspace.window_state.tree_has_focus && preferences.active_panel() == PanelKind::tree;
    case Needs::active_panel:
    case Needs::panel_among_tabs:
    case Needs::panel_in_window: {
      const std::optional<PanelKind> active = preferences.active_panel();
      return active && document->has_data() &&
             (needs != Needs::panel_among_tabs || preferences.layout().group_of(*active)->tabs.size() > 1) &&
             (needs != Needs::panel_in_window || preferences.layout().window_of(*active)->id != kMainWindow);
    }
    case Needs::source: return document->models.source.view && !document->models.source.view->recorded.empty();
    case Needs::found_source: return document->models.source.view && document->models.source.view->error.empty();
    case Needs::search: return view.search() != nullptr;
    case Needs::filter: return !document->filter_text.empty() && document->filter_error.empty();
    case Needs::named_filters: return !workspace.preferences.filters.empty();
    case Needs::several_views: return document->views.size() > 1;
    case Needs::room_for_view: return document->has_data() && document->views.size() < Views::kMost;
    default: return true;
  }
}

std::vector<const Action*> find_actions(const Workspace& workspace, std::string_view query) {
  std::vector<const Action*> found;
  ptrdiff_t whole = 0;
  for (const Action& action : actions()) {
    const std::string name = std::string(action.menu) + " " + action.title;
    std::istringstream words{std::string(query)};
    bool matches = action.is_enabled(workspace);
    for (std::string word; matches && words >> word;) matches = strcasestr(name.c_str(), word.c_str()) != nullptr;
    if (!matches) continue;
    const bool has_phrase = strcasestr(name.c_str(), std::string(query).c_str()) != nullptr;
    found.insert(has_phrase ? found.begin() + whole++ : found.end(), &action);
  }
  return found;
}

void press(Key key, Workspace& workspace) {
  if (workspace.has_dialog()) return press_in_dialog(key, workspace);
  if (std::optional<PanelDrag>& drag = workspace.window_state.panel_drag) {
    drag->is_cancelled |= key.code == GLFW_KEY_ESCAPE;
    return;
  }
  if (workspace.window_state.has_menu && key.code == GLFW_KEY_ESCAPE) {
    workspace.window_state.closes_menu = true;
    return;
  }
  Document* document = workspace.document();
  const bool is_finding = document != nullptr && (document->finder.has_focus || document->finder.wants_focus);
  if (is_finding && key.code == GLFW_KEY_ESCAPE) return document->show_finder(false);
  const bool is_for_field = (key.modifiers & Key::kControl) != 0 ? key.code == 'Z' || key.code == 'Y' || key.code == 'C'
                                                                 : key.code < GLFW_KEY_F1 || key.code > GLFW_KEY_F12;
  if ((is_typing() || is_finding) && is_for_field && !(is_finding && is_enter(key))) return;
  for (const bool has_focus : {true, false}) {
    for (const Action& action : actions()) {
      if ((action.needs == Action::Needs::tree_focus) == has_focus &&
          std::count(action.keys.begin(), action.keys.end(), key) != 0 && action.is_enabled(workspace))
        return action.run(workspace);
    }
  }
}

}  // namespace kymo::viewer
