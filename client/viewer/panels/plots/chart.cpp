#include "client/viewer/panels/plots/chart.hpp"

#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

PlotAxes draw_chart_axes(const PanelContext& panel, const Area& area, Range time, const ValueAxis& values,
                         std::string_view unit) {
  const WindowStyle& style = panel.style;
  const Theme& theme = style.theme;
  const WithFont font(style.fonts.small);
  const float line = style(16);
  PlotAxes axes{{area.left, area.top + style(3), area.right - style(2), area.bottom - line - style(4)}, time, values};
  Area& inside = axes.area;
  inside.bottom = std::max(inside.bottom, inside.top + 1);
  const std::vector<AxisTick> rows = value_ticks(axes, style(26), unit);
  float labels = style(44);
  for (const AxisTick& tick : rows) labels = std::max(labels, width_of(tick.label));
  inside.left += std::ceil(labels) + style(10);
  inside.right = std::max(inside.right, inside.left + 1);

  fill(inside, ink(theme.background));
  for (const AxisTick& tick : rows) {
    const float y = std::min(std::floor(tick.position), inside.bottom - 1);
    const float top = std::max(y - line / 2, area.top - style(2));
    fill({inside.left, y, inside.right, y + 1}, ink(theme.line, 0.7F));
    draw_text({area.left, top, inside.left - style(6), top + line}, tick.label, theme.muted, Side::right);
  }
  float free_from = inside.left;
  for (const AxisTick& tick : time_ticks(axes, style(68), panel.document.timeline().scene().snapshot->begin)) {
    const float x = std::floor(tick.position);
    fill({x, inside.top, x + 1, inside.bottom}, ink(theme.grid));
    fill({x, inside.bottom, x + 1, inside.bottom + style(8)}, ink(theme.hover));
    const Area label{x + style(4), area.bottom - line, x + style(5) + width_of(tick.label), area.bottom};
    if (label.left < free_from || label.right > area.right) continue;
    draw_text(label, tick.label, theme.muted);
    free_from = label.right + style(8);
  }
  return axes;
}

void draw_timeline_marks(const PanelContext& panel, const PlotAxes& axes) {
  const WindowStyle& style = panel.style;
  const Timeline& timeline = panel.document.timeline();
  const Area& area = axes.area;
  const Range view = timeline.view().range();
  const float left = std::floor(std::max(axes.x_of(view.from), area.left));
  const float right = std::min(std::max(std::ceil(axes.x_of(view.to)), left + style(2)), area.right);
  if (view.overlaps(axes.time.from, axes.time.to)) {
    fill({left, area.bottom + 1, right, area.bottom + style(4)}, ink(style.theme.accent, 0.8F));
    // A tint over nearly all of the plot would mark nothing.
    if (right - left < 0.9F * area.width())
      fill({left, area.top, right, area.bottom}, ink(style.theme.accent, right - left < style(8) ? 0.45F : 0.14F));
  }
  if (const std::optional<Nanos> caret = timeline.caret(); caret && axes.time.overlaps(*caret, *caret)) {
    const float x = std::floor(axes.x_of(*caret));
    fill({x, area.top, x + 1, area.bottom + style(4)}, ink(style.theme.text));
    panel.canvas.triangle({{{x - style(4), area.top}, {x + 1 + style(4), area.top}, {x + 0.5F, area.top + style(5)}}},
                          ink(style.theme.text));
  }
}

void draw_chart_box(const WindowStyle& style, const Area& box) {
  fill(box, ink(style.theme.text, 0.08F));
  ImGui::GetWindowDrawList()->AddRect(top_left(box), bottom_right(box), ink(style.theme.text));
}

ChartInput use_chart(const PanelContext& panel, const PlotAxes& axes) {
  constexpr double kPanPerNotch = 0.1;
  const ImGuiIO& io = ImGui::GetIO();
  const Area& area = axes.area;
  PlotZoom& zoom = panel.models.plot.options.zoom;
  const Range whole = panel.models.plot.whole_time();
  const bool is_released = cover("chart", area);
  panel.positions.note("chart");
  ChartInput input;
  if (!ImGui::IsMousePosValid()) return input;

  const bool ends_left = ImGui::IsItemDeactivated() && ImGui::IsMouseReleased(ImGuiMouseButton_Left);
  if (((ImGui::IsItemActive() && io.MouseDown[ImGuiMouseButton_Left]) || ends_left) &&
      was_dragged(ImGuiMouseButton_Left)) {
    const ImVec2 start = io.MouseClickedPos[ImGuiMouseButton_Left];
    const float x = std::clamp(io.MousePos.x, area.left, area.right);
    const float y = std::clamp(io.MousePos.y, area.top, area.bottom);
    input.dragged = {std::min(start.x, x), std::min(start.y, y), std::max(start.x, x), std::max(start.y, y)};
    input.is_dropped = ends_left;
    return input;
  }
  if (ImGui::IsItemActive() && !io.MouseDown[ImGuiMouseButton_Left]) {
    if (io.MouseDelta.x != 0) zoom.pan_time(whole, -io.MouseDelta.x / area.width());
    return input;
  }
  if (!ImGui::IsItemHovered()) return input;
  input.pointer = {io.MousePos.x, io.MousePos.y};
  input.is_clicked = is_released && ends_left;
  const double factor = std::pow(kZoomPerNotch, io.MouseWheel);
  if (io.MouseWheelH != 0) zoom.pan_time(whole, -io.MouseWheelH * kPanPerNotch);
  if (io.MouseWheel == 0) return input;
  if (io.KeyCtrl) {
    zoom.zoom_values(axes.values, factor);
  } else if (io.KeyShift) {
    zoom.pan_time(whole, -io.MouseWheel * kPanPerNotch);
  } else {
    zoom.zoom_time(whole, (io.MousePos.x - area.left) / area.width(), factor);
  }
  return input;
}

void begin_chart_tooltip(const WindowStyle& style, std::string_view title, std::optional<uint32_t> color) {
  ImGui::SetNextWindowSize({style(300), 0});
  ImGui::BeginTooltip();
  const WithFont font(style.fonts.strong);
  const Area line = next_line();
  draw_text(color ? draw_swatch(style, line, *color) : line, title, style.theme.text);
}

}  // namespace kymo::viewer
