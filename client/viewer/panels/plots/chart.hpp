// What the charts of the Over time panel share: axes, the timeline's marks, and the use of the mouse.
#pragma once

#include "client/viewer/widgets/analysis_widgets.hpp"

namespace kymo::viewer {

/// Draws the background, grid and labels in `area`. The returned axes have the room inside those.
PlotAxes draw_chart_axes(const PanelContext& panel, const Area& area, Range time, const ValueAxis& values,
                         std::string_view unit);

/// Marks the range that the timeline shows, and its caret.
void draw_timeline_marks(const PanelContext& panel, const PlotAxes& axes);

/// The box of a drag or of a selection.
void draw_chart_box(const WindowStyle& style, const Area& box);

struct ChartInput {
  std::optional<PixelPoint> pointer;  // unless it is dragging
  bool is_clicked = false;
  std::optional<Area> dragged;  // the box so far
  bool is_dropped = false;      // the drag has just ended
};

/// Zooms and pans the plot by the wheel and the other buttons, and returns what the left button does.
ChartInput use_chart(const PanelContext& panel, const PlotAxes& axes);

/// Begins a tooltip with a title. It must be ended with ImGui::EndTooltip.
void begin_chart_tooltip(const WindowStyle& style, std::string_view title, std::optional<uint32_t> color);

/// The chosen function's calls or sums, with the list of those that are selected.
void points_chart(const PanelContext& panel, Area area, const PlotGrid& grid);
/// Where each frame's time went, with its legend.
void stack_chart(const PanelContext& panel, Area area, const FrameStacks& stacks);
float stack_legend_width(const WindowStyle& style, const Area& area);

}  // namespace kymo::viewer
