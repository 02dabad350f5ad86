// The one table of what the user can ask for. The menus, the toolbar, the keys and the help all come from it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "client/viewer/platform/input.hpp"

namespace kymo::viewer {

class Workspace;

struct Action {
  enum class Needs {
    nothing,
    document,
    data,
    recording,
    session,
    live_view,
    selection,
    zone,
    zone_or_interval,  // of a schedule or a core
    state,
    area,
    frames,
    marker,
    markers,
    bookmarks,
    caret,
    undo,
    redo,
    back,
    forward,
    function,
    search,
    filter,
    named_filters,
    several_views,
    room_for_view,
    earlier_function,
    source,
    found_source,
    launched,
    finished,
    sampled_zone,
    active_panel,
    panel_among_tabs,
    panel_in_window,
    own_arrangement,
    saved_arrangements,
    tree_focus
  };
  /// Where the action's button goes.
  enum class Location { toolbar, view_bar, find_bar, ruler, tabs, panel, tab_menu };

  std::string_view menu;
  const char* title;
  const char* icon;  // or a short word; null gives it no button
  const char* keys_text;
  std::vector<Key> keys;
  Needs needs;
  void (*run)(Workspace&);
  bool (*is_on)(const Workspace&) = nullptr;
  Location location = Location::toolbar;
  unsigned tabs = 0;  // a bit for each panel that has its button
  bool starts_group = false;
  bool is_in_context_menu = false;

  [[nodiscard]] bool is_enabled(const Workspace& workspace) const;
};

std::span<const Action> actions();

/// The enabled actions that have every word of `query` in their menu or title, ignoring case. Actions that contain
/// `query` as a phrase come first.
std::vector<const Action*> find_actions(const Workspace& workspace, std::string_view query);

/// Runs the first enabled action that is bound to `key`. An open dialog takes every key. An active text field takes
/// Ctrl+Z, Ctrl+Y and Ctrl+C, and all keys without Ctrl except the function keys.
void press(Key key, Workspace& workspace);

}  // namespace kymo::viewer
