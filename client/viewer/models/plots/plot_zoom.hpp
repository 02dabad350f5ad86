// The part of a plot that the user has zoomed into.
#pragma once

#include "client/viewer/models/plots/plot_axes.hpp"

namespace kymo::viewer {

struct PlotZoom {
  // None for all.
  std::optional<Range> time;
  std::optional<Bounds> values;

  [[nodiscard]] bool is_zoomed() const { return time || values; }
  /// The part of `whole` that shows.
  [[nodiscard]] Range time_within(Range whole) const;

  /// The time at `share` of the width stays there. A factor above 1 zooms in.
  void zoom_time(Range whole, double share, double factor);
  /// Moves by a share of the width.
  void pan_time(Range whole, double share);
  /// Moves the top of the axis, which is `shown` unless it is zoomed already.
  void zoom_values(const ValueAxis& shown, double factor);

  bool operator==(const PlotZoom&) const = default;
};

}  // namespace kymo::viewer
