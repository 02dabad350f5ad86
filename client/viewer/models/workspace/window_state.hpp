// The modes and requests that the window's panels and commands share. Unlike the preferences, they are not saved.
#pragma once

#include <optional>
#include "client/viewer/models/workspace/frame_times.hpp"

namespace kymo::viewer {

struct WindowState {
  bool has_menu = false;  // a menu was drawn in the last frame
  bool closes_menu = false;
  bool is_pinning = false;
  bool maximizes_tables = false;
  bool wants_table_copied = false;
  bool tree_has_focus = false;            // the call tree gets the arrow keys
  std::optional<FrameTimes> frame_times;  // while they are shown
};

}  // namespace kymo::viewer
