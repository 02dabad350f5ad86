// Draws the panels of one window in their groups, and lets the user rearrange them.
#pragma once

#include "client/viewer/panels/panels.hpp"

namespace kymo::viewer {

/// Draws the scope bar, the groups, the dividers, and the preview of a tab's drag. `origin` is the window's position on
/// the desktop, if it is known.
void draw_dock(const PanelContext& panel, PanelPlacement& placement, std::optional<PixelPoint> origin);

/// Draws a group's tabs, and the panel that is in front.
void draw_group(const PanelContext& shared, PlacedGroup& group, WindowId window);
/// Draws the panel `panel.tab` in `area`, which is the inside of the current window.
void draw_panel(const PanelContext& panel, const Area& area);
/// Draws the menus and buttons that only `panel.tab` has, from the cursor on. They wrap within the clip rectangle.
void panel_controls(const PanelContext& panel);

/// A draggable splitter. Returns how far it was dragged in this frame, before the monitor's scale.
float divider(const WindowStyle& style, const char* name, const Area& handle, bool is_upright);

}  // namespace kymo::viewer
