// Counts a plot's points in a grid of cells over time and value. The grid is the picture for any number of points: a
// few are drawn as dots, and millions as a heat map. Each cell keeps its greatest point, so that a click finds a call.
#pragma once

#include "client/analysis/trends/plot_source.hpp"

namespace kymo::analysis {

/// Maps values to shares of a plot's height, from 0 at `low` to 1 at `high`.
struct ValueAxis {
  double low = 0;
  double high = 1;
  bool is_log = false;

  /// The share may be outside 0 to 1. On a logarithmic axis, values below 1 count as 1.
  [[nodiscard]] double share_of(double value) const;
  [[nodiscard]] double value_at(double share) const;
};

/// A part of a plot.
struct PlotBox {
  Range time;
  Bounds values;

  bool operator==(const PlotBox&) const = default;
};

struct GridRequest {
  Range time;
  std::optional<Bounds> values;  // none for all
  std::optional<bool> is_log;    // none for a logarithmic axis only if the calls' lengths differ widely
  uint32_t columns = 1;
  uint32_t rows = 1;
  size_t most_kept = 200'000;  // for more points, the axis takes a pass of its own unless the index has its limits
};

struct PlotCell {
  uint32_t column = 0;
  uint32_t row = 0;  // from the bottom
  uint64_t count = 0;
  PlotPoint greatest;
};

struct PlotGrid {
  PlotSubject subject;
  std::string unit;
  Range time;
  ValueAxis axis;
  uint32_t columns = 1;
  uint32_t rows = 1;
  std::vector<PlotCell> cells;  // those with points, by column and then by row

  // Of the points in the cells.
  uint64_t count = 0;
  int64_t total = 0;
  uint64_t densest = 0;  // the greatest count of a cell
  // The other points of the range of time.
  uint64_t off_axis = 0;
  uint64_t unknown = 0;
};

/// The column of a time in `range`, when that is cut into `columns` equal parts.
uint32_t column_in(Range range, uint32_t columns, Nanos time);

/// Returns nullopt if cancelled.
std::optional<PlotGrid> plot_grid(const PlotSource& source, const GridRequest& request,
                                  const OnProgress& on_progress = {});

}  // namespace kymo::analysis
