// The user's settings, which last from one run to the next.
#pragma once

#include <map>

#include "client/viewer/timeline/track_choices.hpp"

namespace kymo::viewer {

/// What the viewer remembers from one run to the next. Sizes are before the monitor's scale.
struct Preferences {
  static constexpr float kLeastDetailsWidth = 220;
  static constexpr float kLeastTablesHeight = 130;
  static constexpr float kLeastOverviewHeight = 36;
  static constexpr float kLeastNamesWidth = 90;
  static constexpr float kLeastScale = 0.75F;
  static constexpr float kGreatestScale = 3;

  enum class Tab {
    statistics,
    tree,
    callers,
    flame,
    source,
    frames,
    compare,
    locks,
    memory,
    states,
    path,
    events,
    bookmarks,
    capture,
    processes
  };

  /// Whether the tab counts zones or samples, and so has a choice of data and of clock.
  static constexpr bool is_profile(Tab each) {
    return each == Tab::statistics || each == Tab::tree || each == Tab::callers || each == Tab::flame ||
           each == Tab::source || each == Tab::frames || each == Tab::compare;
  }
  static constexpr bool is_report(Tab each) { return each == Tab::locks || each == Tab::memory || each == Tab::states; }
  /// Whether the tab's numbers depend on the chosen scope.
  static constexpr bool follows_scope(Tab each) {
    return is_profile(each) || is_report(each) || each == Tab::processes;
  }

  bool is_light = false;
  float scale = 1;  // on top of the monitor's
  int window_width = 1600;
  int window_height = 900;
  bool shows_details = true;
  bool shows_tables = true;
  bool shows_overview = true;
  float details_width = 300;
  float tables_height = 270;
  float overview_height = 72;
  float names_width = 150;
  Tab tab = Tab::statistics;
  Nanos frame_budget = 0;
  int row_height = TrackChoices::kRow;  // of a new view
  bool snaps_to_matches = true;
  std::map<std::string, std::string> filters;        // expressions by name
  std::map<std::string, std::string> substitutions;  // for the starts of sources' paths
  std::string editor;                                // a command

  [[nodiscard]] bool is_showing(Tab each) const { return shows_tables && tab == each; }
  void show(Tab wanted) {
    shows_tables = true;
    tab = wanted;
  }

  bool operator==(const Preferences&) const = default;
};

}  // namespace kymo::viewer
