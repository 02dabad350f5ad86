// Turns a window's layout into rectangles, and finds what a drag of a tab or a divider does to the layout. Areas are in
// the window's pixels.
#pragma once

#include "client/viewer/paint/style.hpp"
#include "client/viewer/settings/panel_layout.hpp"

namespace kymo::viewer {

struct PlacedGroup {
  Area area;
  std::vector<PanelKind> tabs;  // those that are not hidden
  PanelKind front{};
  std::vector<std::pair<PanelKind, Area>> drawn_tabs;  // filled in when the group is drawn
};

/// The gap between two parts of a row or a column. Its lengths are before the monitor's scale.
struct PlacedDivider {
  struct Part {
    size_t index = 0;  // among the node's parts
    float length = 0;
    float least = 0;
  };

  Area area;
  bool is_upright = false;
  std::vector<size_t> path;  // from the window's root to the row or column
  std::vector<Part> parts;   // those that show
  size_t before = 0;         // the index in `parts` of the one at its left or above it
};

struct PlacementOptions {
  float scale = 1;
  HiddenPanels hidden;
  bool has_details = true;  // if not, the details panel takes no room, unless it shares a group
  bool enlarges_panels = false;
};

struct PanelPlacement {
  static constexpr float kDividerWidth = 5;
  static constexpr float kTabsHeight = 28;

  /// The timeline has priority: the panels around it shrink, and are left out below their least size.
  PanelPlacement(const PanelWindow& layout, const Area& whole, const PlacementOptions& options);

  /// Takes the top of `scope_area`, down to `bottom`, from the groups and dividers there.
  void make_room_for_scope(float bottom);

  WindowId window;
  Area all;
  float scale;
  std::optional<Area> timeline;
  std::vector<PlacedGroup> groups;
  std::vector<PlacedDivider> dividers;
  /// The widest block of adjoining groups that has a panel which follows the scope. The scope bar goes at its top.
  std::optional<Area> scope_area;
};

/// Moves a divider right or down by `distance`, before the monitor's scale, as far as its neighbours allow.
void drag_divider(PanelNode& root, const PlacedDivider& divider, float distance);

struct DropTarget {
  PanelPlace place;
  Area preview;                // about where the panel will be
  std::optional<Area> marker;  // between two tabs, where its tab will be
};

/// Where a tab that is dropped at `point` goes. None outside the placement, and on a divider or the scope bar.
std::optional<DropTarget> drop_target_at(const PanelPlacement& placement, PixelPoint point);

/// A tab that is being dragged, perhaps from one window to another.
struct PanelDrag {
  PanelKind panel{};
  WindowId source = kMainWindow;
  PixelPoint in_source;  // the pointer
  bool is_outside_source = false;
  std::optional<PixelPoint> on_desktop;  // none where windows do not know their positions, as on Wayland
  bool is_over_other_window = false;
  std::optional<PanelPlace> target;
  bool is_released = false;
  bool has_landed = false;  // it was released before this frame
  bool is_cancelled = false;
};

}  // namespace kymo::viewer
