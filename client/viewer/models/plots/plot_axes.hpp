// The geometry of a plot in the window: between pixels, times and values; the ticks of its axes; and what is pointed
// at.
#pragma once

#include "client/analysis/trends/frame_stacks.hpp"
#include "client/analysis/trends/plot_grid.hpp"
#include "client/viewer/paint/style.hpp"

namespace kymo::viewer {

struct PlotAxes {
  Area area;  // inside the axes, in the window's pixels
  Range time;
  ValueAxis values;

  /// Both stay within a pixel of the area.
  [[nodiscard]] float x_of(Nanos moment) const;
  [[nodiscard]] float y_of(double value) const;
  [[nodiscard]] Nanos time_at(float x) const;
  [[nodiscard]] double value_at(float y) const;

  /// The part of the plot under `pixels`. It has at least one nanosecond, and from the bottom edge it has 0.
  [[nodiscard]] PlotBox box_of(const Area& pixels) const;
  [[nodiscard]] Area area_of(const PlotBox& box) const;
};

struct AxisTick {
  float position = 0;  // x or y
  std::string label;   // safe to print
};

/// Ticks at round values or times, at least `spacing` pixels apart. Times count from `zero`.
std::vector<AxisTick> value_ticks(const PlotAxes& axes, float spacing, std::string_view unit);
std::vector<AxisTick> time_ticks(const PlotAxes& axes, float spacing, Nanos zero);

enum class PlotForm { dots, bars, heat_map };
PlotForm form_of(const PlotGrid& grid);

Area area_of_cell(const PlotAxes& axes, const PlotGrid& grid, const PlotCell& cell);
/// The bar of a slice with this span, at least a pixel wide, and with a gap beside it if it is wide.
Area area_of_bar(const PlotAxes& axes, Range span, double from, double to);

/// The indices of the bands from the bottom up. The greatest name is often a wait for the next frame, so it goes above
/// the other names, which then rest on a level base.
std::vector<size_t> stacking_order(const FrameStacks& stacks);

/// The nearest cell within `reach` pixels, or null. Of the bars within reach it takes the tallest, unless the pointer
/// is on one that is wide enough to aim at.
const PlotCell* cell_near(const PlotAxes& axes, const PlotGrid& grid, PixelPoint pointer, float reach);
/// The same for a stack's columns. A hitch of one pixel can so be hit.
const StackColumn* column_near(const PlotAxes& axes, const FrameStacks& stacks, float x, float reach);

}  // namespace kymo::viewer
