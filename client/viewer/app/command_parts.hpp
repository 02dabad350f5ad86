// Helpers for the files that define the table of commands: commands.cpp, analysis_commands.cpp and panel_commands.cpp.
#pragma once

#include "client/viewer/app/commands.hpp"
#include "client/viewer/app/workspace.hpp"

namespace kymo::viewer {

// Each of these returns the action with one more property: where its button goes, a menu separator before it, or an
// entry in the context menu.

inline Action in(Action::Location location, Action action) {
  action.location = location;
  return action;
}

inline Action group(Action action) {
  action.starts_group = true;
  return action;
}

inline Action in_context_menu(Action action) {
  action.is_in_context_menu = true;
  return action;
}

/// The commands of the analysis panels.
std::vector<Action> analysis_actions();
/// The commands that reshape call stacks.
std::vector<Action> reshape_actions();
/// The commands that show and arrange the panels. `analysis_actions` starts with them.
std::vector<Action> panel_actions();

}  // namespace kymo::viewer
