// What the parts of the table of commands share.
#pragma once

#include "client/viewer/app/commands.hpp"
#include "client/viewer/app/workspace.hpp"

namespace kymo::viewer {

// These three say more of an action.

inline Action in(Action::Place place, Action action) {
  action.place = place;
  return action;
}

inline Action group(Action action) {
  action.starts_group = true;
  return action;
}

inline Action handy(Action action) {
  action.is_in_context_menu = true;
  return action;
}

/// Those of the panels that say where the time went.
std::vector<Action> analysis_actions();

}  // namespace kymo::viewer
