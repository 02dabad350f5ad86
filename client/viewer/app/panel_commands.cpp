// The commands that show, move and close panels, and that choose and save their arrangement.
#include <GLFW/glfw3.h>

#include <cstring>

#include "client/viewer/app/command_parts.hpp"
#include "client/viewer/models/dialogs/layout_prompts.hpp"

namespace kymo::viewer {
namespace {

template <PanelKind Which>
Action show_panel_action() {
  const PanelTraits& traits = panel_traits(Which);
  Action action{"Analyze",
                traits.command != nullptr ? traits.command : traits.title,
                nullptr,
                traits.keys,
                {},
                Action::Needs::data,
                [](Workspace& it) { it.preferences.show(Which), it.window_state.raises_panel = true; }};
  if (const char* function_key = std::strrchr(traits.keys, 'F')) {
    const int modifiers = (std::strstr(traits.keys, "Shift+") != nullptr ? Key::kShift : 0) |
                          (std::strstr(traits.keys, "Ctrl+") != nullptr ? Key::kControl : 0);
    action.keys.push_back({GLFW_KEY_F1 - 1 + std::stoi(function_key + 1), modifiers});
  }
  action.is_in_context_menu = traits.is_in_context_menu;
  return action;
}

template <size_t... Index>
std::vector<Action> show_panel_actions(std::index_sequence<Index...> /*kinds*/) {
  return {show_panel_action<static_cast<PanelKind>(Index)>()...};
}

template <Preset Which>
Action preset_action(const char* title) {
  return {"Panels",
          title,
          nullptr,
          "",
          {},
          Action::Needs::nothing,
          [](Workspace& it) { it.preferences.arrangement.use_preset(Which), it.preferences.shows_tables = true; },
          [](const Workspace& it) {
            const Arrangement& arrangement = it.preferences.arrangement;
            return arrangement.mode != Arrangement::Mode::own && arrangement.preset == Which;
          }};
}

/// Lets each capture choose the preset, or else keeps the present one.
void flip_automatic_preset(Workspace& workspace) {
  Arrangement& arrangement = workspace.preferences.arrangement;
  const bool was_automatic = arrangement.mode == Arrangement::Mode::automatic;
  arrangement.mode = was_automatic ? Arrangement::Mode::preset : Arrangement::Mode::automatic;
  if (workspace.document() != nullptr) workspace.document()->preset_chooser = {};
}

PanelKind active_panel_of(const Workspace& workspace) {
  return workspace.preferences.active_panel().value_or(workspace.preferences.arrangement.active);
}

void move_active_panel(Workspace& workspace, PanelPlace::Anchor anchor, PanelPlace::Where where) {
  const PanelKind panel = active_panel_of(workspace);
  workspace.preferences.move(panel, {anchor, where, panel});
}

/// Shows the next or previous tab, from group to group.
void step_panel(Workspace& workspace, int direction) {
  const PanelKind active = active_panel_of(workspace);
  std::vector<PanelKind> tabs;
  for (const PanelNode* node : workspace.preferences.layout().groups())
    tabs.insert(tabs.end(), node->tabs.begin(), node->tabs.end());
  const bool has_details = workspace.document()->has_details() && workspace.preferences.shows_details;
  if (!has_details && active != PanelKind::details) std::erase(tabs, PanelKind::details);
  const ptrdiff_t index = std::find(tabs.begin(), tabs.end(), active) - tabs.begin();
  workspace.preferences.show(tabs[(index + direction + std::ssize(tabs)) % std::ssize(tabs)]);
}

/// Moves the active panel into the next group. A group of only the details panel is passed over.
void join_next_group(Workspace& workspace) {
  const PanelKind panel = active_panel_of(workspace);
  const PanelNode* own = workspace.preferences.layout().group_of(panel);
  std::vector<const PanelNode*> groups = workspace.preferences.layout().groups();
  std::erase_if(groups, [&](const PanelNode* node) { return node != own && !node->front({.details = true}); });
  const ptrdiff_t index = std::find(groups.begin(), groups.end(), own) - groups.begin();
  const PanelNode* next = groups[(index + 1) % std::ssize(groups)];
  if (next != own) workspace.preferences.move(panel, {.group = next->current});
}

}  // namespace

std::vector<Action> panel_actions() {
  using enum Action::Needs;
  using enum PanelPlace::Where;
  using To = PanelPlace::Anchor;
  constexpr int kBoth = Key::kControl | Key::kShift;
  std::vector<Action> table = show_panel_actions(std::make_index_sequence<kPanelCount>());
  // clang-format off
  table.insert(table.end(), {
      {"Panels", "Choose the preset from the capture", nullptr, "", {}, nothing, flip_automatic_preset,
       [](const Workspace& it) { return it.preferences.arrangement.mode == Arrangement::Mode::automatic; }},
      group(preset_action<Preset::frames>("Preset for frames")), preset_action<Preset::sampling>("Preset for sampling"),
      preset_action<Preset::locks>("Preset for locks"), preset_action<Preset::memory>("Preset for memory"),
      preset_action<Preset::general>("Preset with one group"),
      {"Panels", "My own arrangement", nullptr, "", {}, own_arrangement,
       [](Workspace& it) { it.preferences.arrangement.mode = Arrangement::Mode::own; },
       [](const Workspace& it) { return it.preferences.arrangement.mode == Arrangement::Mode::own; }},
      group({"Panels", "Save the arrangement…", nullptr, "", {}, nothing,
       [](Workspace& it) { it.dialogs.ask(save_arrangement_prompt(it.preferences, it.notices)); }}),
      {"Panels", "Use a saved arrangement…", nullptr, "", {}, saved_arrangements,
       [](Workspace& it) { it.dialogs.ask(use_arrangement_prompt(it.preferences)); }},
      {"Panels", "Delete a saved arrangement…", nullptr, "", {}, saved_arrangements,
       [](Workspace& it) { it.dialogs.ask(remove_arrangement_prompt(it.preferences)); }},

      group({"Panels", "Next panel", nullptr, "Ctrl+]", {{']', Key::kControl}}, active_panel,
       [](Workspace& it) { step_panel(it, 1); }}),
      {"Panels", "Previous panel", nullptr, "Ctrl+[", {{'[', Key::kControl}}, active_panel,
       [](Workspace& it) { step_panel(it, -1); }},
      group(in(Action::Location::tab_menu, {"Panels", "Split off to the right", nullptr, "Ctrl+K",
       {{'K', Key::kControl}}, panel_among_tabs, [](Workspace& it) { move_active_panel(it, To::group, right); }})),
      in(Action::Location::tab_menu, {"Panels", "Split off downwards", nullptr, "Ctrl+Shift+K", {{'K', kBoth}},
       panel_among_tabs, [](Workspace& it) { move_active_panel(it, To::group, below); }}),
      in(Action::Location::tab_menu, {"Panels", "Move to the next group", nullptr, "Ctrl+J", {{'J', Key::kControl}},
       active_panel, join_next_group}),
      in(Action::Location::tab_menu, {"Panels", "Move beside the timeline", nullptr, "", {}, active_panel,
       [](Workspace& it) { move_active_panel(it, To::timeline, right); }}),
      in(Action::Location::tab_menu, {"Panels", "Move below the timeline", nullptr, "", {}, active_panel,
       [](Workspace& it) { move_active_panel(it, To::timeline, below); }}),
      in(Action::Location::tab_menu, {"Panels", "Move to a new window", nullptr, "Ctrl+Shift+N", {{'N', kBoth}},
       active_panel, [](Workspace& it) { it.preferences.move_to_new_window(active_panel_of(it)); }}),
      in(Action::Location::tab_menu, {"Panels", "Move to the main window", nullptr, "Ctrl+Shift+M", {{'M', kBoth}},
       panel_in_window, [](Workspace& it) { it.preferences.bring_back(active_panel_of(it)); }}),
      in(Action::Location::tab_menu, {"Panels", "Close the panel", nullptr, "Ctrl+F4", {{GLFW_KEY_F4, Key::kControl}},
       active_panel, [](Workspace& it) { it.preferences.close(active_panel_of(it)); }}),
      {"Panels", "Enlarge the panels", nullptr, "Ctrl+4", {{'4', Key::kControl}}, data,
       [](Workspace& it) {
         it.window_state.maximizes_tables = !it.window_state.maximizes_tables;
         it.preferences.shows_tables = true;
       },
       [](const Workspace& it) { return it.window_state.maximizes_tables; }},
  });
  // clang-format on
  return table;
}

}  // namespace kymo::viewer
