// The modes and requests that the window's panels and commands share. Unlike the preferences, they are not saved.
#pragma once

#include <optional>
#include "client/viewer/models/workspace/frame_times.hpp"
#include "client/viewer/models/workspace/panel_placement.hpp"

namespace kymo::viewer {

struct WindowState {
  bool has_menu = false;  // a menu was drawn in the last frame
  bool closes_menu = false;
  bool is_pinning = false;
  bool maximizes_tables = false;
  bool wants_table_copied = false;
  bool tree_has_focus = false;            // the call tree gets the arrow keys
  std::optional<FrameTimes> frame_times;  // while they are shown
  std::optional<PanelDrag> panel_drag;
  WindowId input_window = kMainWindow;  // where the last click or key was, and so where a dialog opens
  bool raises_panel = false;            // the active panel's window is to come to the front
};

}  // namespace kymo::viewer
