#pragma once

#include "client/timeline/layout.hpp"

namespace kymo {
// Sizes here are before the monitor's scale.
constexpr float kLeastDetailsWidth = 220;
constexpr float kLeastTablesHeight = 110;
constexpr float kLeastOverviewHeight = 36;

/// What the viewer remembers from one run to the next, in the user's state folder. A failure to keep it is no error.
struct Preferences {
  bool is_light = false;
  bool shows_details = true;
  bool shows_tables = true;
  float details_width = 300;
  float tables_height = 215;
  bool shows_overview = true;
  float overview_height = 64;
  Nanos frame_budget = 0;
  int row_height = Metrics::kRow;

  static Preferences load();
  void save() const;

  bool operator==(const Preferences&) const = default;
};

}  // namespace kymo
