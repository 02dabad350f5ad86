// The commands, as items of menus and as buttons.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/app/workspace.hpp"
#include "client/viewer/models/dialogs/layout_prompts.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_item(const Action& action, Workspace& workspace) {
  const bool is_on = action.is_on != nullptr && action.is_on(workspace);
  if (ImGui::MenuItem(action.title, action.keys_text, is_on, action.is_enabled(workspace))) action.run(workspace);
}

void note_open_menu(Workspace& workspace) {
  workspace.window_state.has_menu = true;
  if (workspace.window_state.closes_menu) ImGui::CloseCurrentPopup();
}

}  // namespace

void CommandWidgets::menu_items(const WindowStyle& style, std::string_view menu) {
  note_open_menu(workspace_);
  for (const Action& action : actions()) {
    if (action.menu != menu) continue;
    if (action.starts_group) ImGui::Separator();
    show_item(action, workspace_);
  }
  for (const auto& [outer, inner] : {std::pair{"Tracks", "Sort"},
                                     {"Tracks", "Filter"},
                                     {"Tracks", "Bin"},
                                     {"Analyze", "Tables"},
                                     {"Analyze", "Windows"},
                                     {"Analyze", "Scope"},
                                     {"Analyze", "Threads"},
                                     {"Analyze", "Reshape"},
                                     {"Analyze", "Compare"},
                                     {"Analyze", "Per"}}) {
    if (menu == outer) submenu(style, inner);
  }
}

void CommandWidgets::submenu(const WindowStyle& style, const char* menu) {
  if (!ImGui::BeginMenu(menu)) return;
  menu_items(style, menu);
  ImGui::EndMenu();
}

void CommandWidgets::context_items() {
  for (const Action& action : actions()) {
    if (action.is_in_context_menu && action.is_enabled(workspace_)) show_item(action, workspace_);
  }
}

void CommandWidgets::function_items() {
  for (const Action& action : actions()) {
    if (action.needs == Action::Needs::function) show_item(action, workspace_);
  }
}

void CommandWidgets::panel_items(ControlPositions& positions) {
  for (const Action& action : actions()) {
    if (action.location != Action::Location::tab_menu) continue;
    show_item(action, workspace_);
    positions.note(action.title);
  }
}

void CommandWidgets::track_items(const WindowStyle& style, const TrackHeader& track, ControlPositions& positions) {
  Timeline& timeline = workspace_.document()->timeline();
  const TrackKey& key = track.key;
  const auto item = [&](const char* title, bool is_on = false) {
    const bool is_chosen = ImGui::MenuItem(title, nullptr, is_on);
    positions.note(title);
    return is_chosen;
  };
  if (key.kind == DisplayKind::legend || key.kind == DisplayKind::machine_legend) return;
  if (key.kind == DisplayKind::function) {
    if (item("Remove this row"))
      timeline.edit_tracks().functions.erase(workspace_.document()->capture->dictionary.text(track.id.function_name()));
  } else if (item("Hide this track")) {
    timeline.track_area().hide(track.id);
  }
  if (const auto plot = plot_in_track(*timeline.scene().snapshot, workspace_.document()->capture->dictionary, track.id);
      plot && item("Remove this plot"))
    remove_plot_track(timeline, *plot);
  if (TrackChoices::can_keep(key) && item("Keep on top", timeline.tracks().kept.contains(key)))
    flip(timeline.edit_tracks().kept, key);
  if (track.can_collapse && item("Collapse this track", track.collapsed)) timeline.track_area().toggle(track.id);
  if (const std::optional<TrackId> above = timeline.track_area().chart_above(track.id);
      above && item("Share the chart above"))
    timeline.track_area().share_chart(track.id, *above);
  const bool is_shared_chart = key.kind == DisplayKind::counter_group && track.collapsed;
  if (is_shared_chart && item("Stack its counters", timeline.tracks().stacked.contains(key)))
    flip(timeline.edit_tracks().stacked, key);
  if (timeline.track_area().can_split_chart(key) &&
      item(key.kind == DisplayKind::counter ? "Take out of its chart" : "Split this chart"))
    timeline.track_area().split_chart(key);
  if ((key.traits().is_chart || is_shared_chart || key.kind == DisplayKind::frames) &&
      item("Enlarge this chart", timeline.tracks().enlarged.contains(key)))
    flip(timeline.edit_tracks().enlarged, key);

  if (item("New filter of this track…"))
    workspace_.dialogs.ask(new_filter_prompt(workspace_.preferences, workspace_.notices, expression_for(key)));
  const bool is_open = ImGui::BeginMenu("Add to a filter", !workspace_.preferences.filters.empty());
  if (!is_open) return positions.note("Add to a filter");
  note_open_menu(workspace_);
  for (const auto& [name, expression] : workspace_.preferences.filters) {
    if (named_item(style, name, false))
      add_to_filter(*workspace_.document(), workspace_.preferences, workspace_.notices, name, key);
    positions.note("add to " + name);
  }
  ImGui::EndMenu();
}

bool CommandWidgets::popup_menu(const WindowStyle& style, const char* name, const std::function<void()>& items) {
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {style(12), style(10)});
  const bool is_open = ImGui::BeginPopup(name);
  if (is_open) {
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {style(14), style(9)});
    note_open_menu(workspace_);
    items();
    ImGui::PopStyleVar();
    ImGui::EndPopup();
  }
  ImGui::PopStyleVar();
  return is_open;
}

void CommandWidgets::action_button(const WindowStyle& style, const Action& action, ControlPositions& positions) {
  ImGui::BeginDisabled(!action.is_enabled(workspace_));
  if (flat_button(style, action.icon, action.is_on != nullptr && action.is_on(workspace_))) action.run(workspace_);
  ImGui::EndDisabled();
  positions.note(action.title);
  tooltip(style, action.title, action.keys_text);
}

std::vector<const Action*> CommandWidgets::find(std::string_view query) const {
  return find_actions(workspace_, query);
}

}  // namespace kymo::viewer
