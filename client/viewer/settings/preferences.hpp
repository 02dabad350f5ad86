// The user's settings, which last from one run to the next.
#pragma once

#include <map>

#include "client/viewer/settings/arrangement.hpp"
#include "client/viewer/timeline/track_choices.hpp"

namespace kymo::viewer {

/// What the viewer remembers from one run to the next. Sizes are before the monitor's scale.
struct Preferences {
  static constexpr float kLeastOverviewHeight = 36;
  static constexpr float kLeastNamesWidth = 90;
  static constexpr float kLeastScale = 0.75F;
  static constexpr float kGreatestScale = 3;

  using Tab = PanelKind;

  /// Whether the panel counts zones or samples, and so has a choice of data and of clock.
  static constexpr bool is_profile(Tab each) { return panel_traits(each).follows == PanelTraits::Follows::profile; }
  /// Whether the panel's numbers depend on the chosen scope.
  static constexpr bool follows_scope(Tab each) { return panel_traits(each).follows != PanelTraits::Follows::nothing; }

  bool is_light = false;
  float scale = 1;       // on top of the monitor's
  int window_width = 0;  // 0 suits the monitor
  int window_height = 0;
  bool is_maximized = false;
  bool shows_details = true;
  bool shows_tables = true;  // the main window's panels, apart from the details
  bool shows_overview = true;
  float overview_height = 72;
  float names_width = 150;
  Arrangement arrangement;
  Nanos frame_budget = 0;
  int row_height = TrackChoices::kRow;  // of a new view
  bool snaps_to_matches = true;
  std::map<std::string, std::string> filters;        // expressions by name
  std::map<std::string, std::string> substitutions;  // for the starts of sources' paths
  std::string editor;                                // a command

  [[nodiscard]] const PanelLayout& layout() const { return arrangement.layout(); }
  [[nodiscard]] HiddenPanels hidden_in(WindowId window) const {
    return {!shows_details, !shows_tables && window == kMainWindow};
  }
  /// Whether the panel is in front in its group, in any window.
  [[nodiscard]] bool is_showing(Tab each) const;
  /// The panel that commands act on: the one that was last shown or clicked, or if that is out of sight another.
  [[nodiscard]] std::optional<Tab> active_panel() const;

  /// Brings the panel to the front, adds it if it is closed, and makes it the active one.
  void show(Tab wanted);
  /// The main window's details panel, and its last other panel, are only switched off, and keep their places.
  void close(Tab unwanted);
  // These two make the arrangement the user's own, except to add a closed panel to a group.
  void move(Tab panel, const PanelPlace& place);
  void move_to_new_window(Tab panel, const WindowBox& box = {});
  // These two move panels from another window into the main one.
  void bring_back(Tab panel);
  void close_window(WindowId window);

  bool operator==(const Preferences&) const = default;
};

}  // namespace kymo::viewer
