// The commands, as items of menus and as buttons.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/dialogs/layout_prompts.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_item(const Action& action, Workspace& workspace) {
  const bool is_on = action.is_on != nullptr && action.is_on(workspace);
  if (ImGui::MenuItem(action.title, action.keys_text, is_on, action.is_enabled(workspace))) action.run(workspace);
}

void note_open_menu(Workspace& workspace) {
  workspace.has_menu = true;
  if (workspace.closes_menu) ImGui::CloseCurrentPopup();
}

}  // namespace

void menu_items(const Look& look, std::string_view menu, Workspace& workspace) {
  note_open_menu(workspace);
  for (const Action& action : actions()) {
    if (action.menu != menu) continue;
    if (action.starts_group) ImGui::Separator();
    show_item(action, workspace);
  }
  for (const auto& [outer, inner] : {std::pair{"Tracks", "Filter"},
                                     {"Tracks", "Bin"},
                                     {"Analyze", "Tables"},
                                     {"Analyze", "Windows"},
                                     {"Analyze", "Scope"},
                                     {"Analyze", "Threads"},
                                     {"Analyze", "Compare"},
                                     {"Analyze", "Per"}}) {
    if (menu == outer) submenu(look, inner, workspace);
  }
}

void submenu(const Look& look, const char* menu, Workspace& workspace) {
  if (!ImGui::BeginMenu(menu)) return;
  menu_items(look, menu, workspace);
  ImGui::EndMenu();
}

void context_items(Workspace& workspace) {
  for (const Action& action : actions()) {
    if (action.is_in_context_menu && action.is_enabled(workspace)) show_item(action, workspace);
  }
}

void function_items(Workspace& workspace) {
  for (const Action& action : actions()) {
    if (action.needs == Action::Needs::function) show_item(action, workspace);
  }
}

void track_items(const Look& look, const TrackHeader& track, Workspace& workspace, ControlPositions& positions) {
  Timeline& timeline = workspace.document()->timeline();
  const TrackKey& key = track.key;
  const auto item = [&](const char* title, bool is_on = false) {
    const bool is_chosen = ImGui::MenuItem(title, nullptr, is_on);
    positions.note(title);
    return is_chosen;
  };
  if (key.kind == DisplayKind::legend) return;
  if (key.kind == DisplayKind::function) {
    if (item("Remove this row"))
      timeline.edit_tracks().functions.erase(workspace.document()->capture->dictionary.text(track.id.function_name()));
  } else if (item("Hide this track")) {
    timeline.edit_tracks().hidden.insert(key);
  }
  if (!is_header(key.kind) && item("Keep on top", timeline.tracks().kept.contains(key)))
    flip(timeline.edit_tracks().kept, key);
  if (track.can_collapse && item("Collapse this track", track.collapsed)) flip(timeline.edit_tracks().toggled, key);
  if ((is_chart(key.kind) || key.kind == DisplayKind::frames) &&
      item("Enlarge this chart", timeline.tracks().enlarged.contains(key)))
    flip(timeline.edit_tracks().enlarged, key);

  if (item("New filter of this track…")) workspace.prompt = new_filter_prompt(workspace, expression_for(key));
  const bool is_open = ImGui::BeginMenu("Add to a filter", !workspace.preferences.filters.empty());
  if (!is_open) return positions.note("Add to a filter");
  note_open_menu(workspace);
  for (const auto& [name, expression] : workspace.preferences.filters) {
    if (named_item(look, name, false)) add_to_filter(workspace, name, key);
    positions.note("add to " + name);
  }
  ImGui::EndMenu();
}

bool popup_menu(const Look& look, const char* name, Workspace& workspace, const std::function<void()>& items) {
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {look(12), look(10)});
  const bool is_open = ImGui::BeginPopup(name);
  if (is_open) {
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {look(14), look(9)});
    note_open_menu(workspace);
    items();
    ImGui::PopStyleVar();
    ImGui::EndPopup();
  }
  ImGui::PopStyleVar();
  return is_open;
}

void action_button(const Look& look, const Action& action, Workspace& workspace, ControlPositions& positions) {
  ImGui::BeginDisabled(!action.is_enabled(workspace));
  if (flat_button(look, action.icon, action.is_on != nullptr && action.is_on(workspace))) action.run(workspace);
  ImGui::EndDisabled();
  positions.note(action.title);
  tooltip(look, action.title, action.keys_text);
}

}  // namespace kymo::viewer
