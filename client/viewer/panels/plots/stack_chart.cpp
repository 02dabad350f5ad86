// The stacked chart of where each frame's time went, with its legend and tooltip.
#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/viewer/models/plots/plot_text.hpp"
#include "client/viewer/panels/plots/chart.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

std::vector<uint32_t> colors_of_bands(const PanelContext& panel, const FrameStacks& stacks) {
  const Theme& theme = panel.style.theme;
  std::vector<uint32_t> colors;
  colors.reserve(stacks.bands.size());
  for (const StackBand& band : stacks.bands) {
    colors.push_back(band.kind == StackBand::Kind::name ? color_of_name(panel.document.capture->dictionary, band.name)
                     : band.kind == StackBand::Kind::other   ? mix(theme.background, theme.muted, 0.7F)
                     : band.kind == StackBand::Kind::outside ? mix(theme.background, theme.muted, 0.28F)
                                                             : mix(theme.background, theme.warning, 0.35F));
  }
  return colors;
}

std::vector<size_t> bands_from_top(const FrameStacks& stacks) {
  const std::vector<size_t> order = stacking_order(stacks);
  return {order.rbegin(), order.rend()};
}

/// Lists the bands from the top down, as they are stacked. Returns the band that is pointed at.
std::optional<size_t> show_stack_legend(const PanelContext& panel, const Area& area, const FrameStacks& stacks,
                                        const std::vector<uint32_t>& colors) {
  const WindowStyle& style = panel.style;
  PlotModel& model = panel.models.plot;
  const WithFont font(style.fonts.small);
  double all = 0;
  float rows = 0;
  for (const StackBand& band : stacks.bands) {
    all += model.shows_band(band) ? to_double(band.total) : 0;
    rows += band.total != 0 ? 1 : 0;
  }
  const float height = std::floor(std::min(area.height() / std::max(rows, 1.0F), style(20)));
  std::optional<size_t> pointed;
  float top = area.top;
  for (const size_t index : bands_from_top(stacks)) {
    const StackBand& band = stacks.bands[index];
    if (band.total == 0) continue;
    Area line{area.left + style(4), top, area.right, top + height};
    top = line.bottom;
    const std::string title = title_of_band(band, panel.document.capture->dictionary);
    const bool shows = model.shows_band(band);
    ImGui::PushID(static_cast<int>(index));
    const bool is_clicked = cover("band", line);
    ImGui::PopID();
    panel.positions.note("band " + title);
    if (ImGui::IsItemHovered()) {
      fill(line, ink(style.theme.raised), style(4));
      if (shows) pointed = index;
    }
    tooltip(style, title + ", " + format_value(to_double(band.total), stacks.unit),
            band.kind == StackBand::Kind::name      ? "click to plot it"
            : band.kind == StackBand::Kind::outside ? "click to hide or show"
                                                    : "");
    if (is_clicked && band.kind == StackBand::Kind::name)
      panel.models.choose_function(band.name, panel.document.timeline());
    if (is_clicked && band.kind == StackBand::Kind::outside) model.options.stacks_outside = !shows;
    line = {line.left + style(4), line.top, line.right - style(4), line.bottom};
    line.right -= draw_text(line, shows ? fmt::format("{:.1f} %", 100 * to_double(band.total) / all) : "hidden",
                            style.theme.muted, Side::right) +
                  style(6);
    draw_text(draw_swatch(style, line, colors[index]), title, shows ? style.theme.text : style.theme.muted);
  }
  return pointed;
}

void draw_stacks(const PanelContext& panel, const PlotAxes& axes, const FrameStacks& stacks,
                 const std::vector<uint32_t>& colors) {
  const Theme& theme = panel.style.theme;
  const std::vector<size_t> order = stacking_order(stacks);
  for (const StackColumn& column : stacks.columns) {
    double height = 0;
    for (const size_t band : order) {
      if (!panel.models.plot.shows_band(stacks.bands[band])) continue;
      const double from = std::exchange(height, height + to_double(column.values[band]));
      const Area bar = area_of_bar(axes, column.span, from, height);
      if (bar.height() <= 0) continue;
      fill(bar, ink(colors[band]));
      // Neighbouring names may have similar colours.
      if (bar.height() >= 4) fill({bar.left, bar.top, bar.right, bar.top + 1}, ink(theme.background, 0.45F));
    }
  }
}

/// The frame budget, which one thread's stack can be held against.
void draw_stack_budget(const PanelContext& panel, const PlotAxes& axes, const FrameStacks& stacks) {
  const Nanos budget = panel.document.timeline().budget();
  if (budget == 0 || !stacks.is_of_frame_thread || stacks.unit != "ns") return;
  const float y = std::round(axes.y_of(to_double(budget)));
  for (int x = 0; at(axes.area.left, x) < axes.area.right; x += 8)
    fill({at(axes.area.left, x), y, at(axes.area.left, x + 4), y + 1}, ink(panel.style.theme.text, 0.7F));
}

void show_column_tooltip(const PanelContext& panel, const FrameStacks& stacks, const StackColumn& column,
                         const std::vector<uint32_t>& colors) {
  const WindowStyle& style = panel.style;
  const Snapshot& snapshot = *panel.document.timeline().scene().snapshot;
  const Dictionary& dictionary = panel.document.capture->dictionary;
  begin_chart_tooltip(style, title_of_slice(column.slowest, snapshot), std::nullopt);
  facts(style, facts_of_column(column, snapshot));
  ImGui::Separator();
  for (const size_t index : bands_from_top(stacks)) {
    if (column.values[index] == 0) continue;
    const StackBand& band = stacks.bands[index];
    std::string title = title_of_band(band, dictionary);
    if (band.kind == StackBand::Kind::other && column.greatest_other)
      title += ", led by " + one_line(dictionary.text(*column.greatest_other));
    Area line = next_line();
    line.right -=
        draw_text(line, format_value(to_double(column.values[index]), stacks.unit), style.theme.text, Side::right) +
        style(10);
    draw_text(draw_swatch(style, line, colors[index]), title, style.theme.text);
  }
  paragraph("Click to go there. Drag to zoom.", style.theme.muted);
  ImGui::EndTooltip();
}

}  // namespace

float stack_legend_width(const WindowStyle& style, const Area& area) {
  return std::floor(std::clamp(area.width() * 0.2F, style(160), style(280)));
}

void stack_chart(const PanelContext& panel, Area area, const FrameStacks& stacks) {
  const WindowStyle& style = panel.style;
  PlotModel& model = panel.models.plot;
  std::vector<uint32_t> colors = colors_of_bands(panel, stacks);
  const Area legend{area.right - stack_legend_width(style, area), area.top, area.right, area.bottom};
  area.right = legend.left;
  if (const std::optional<size_t> band = show_stack_legend(panel, legend, stacks, colors)) {
    for (size_t index = 0; index < colors.size(); ++index)
      colors[index] = mix(colors[index], style.theme.background, index == *band ? 0 : 0.75F);
  }

  const PlotAxes axes = draw_chart_axes(panel, area, stacks.time, model.stack_axis(), stacks.unit);
  const ChartInput input = use_chart(panel, axes);
  const StackColumn* pointed = input.pointer ? column_near(axes, stacks, input.pointer->x, style(6)) : nullptr;
  {
    const Surface::Clip clip(panel.canvas, axes.area);
    draw_stacks(panel, axes, stacks, colors);
    draw_stack_budget(panel, axes, stacks);
    if (pointed != nullptr) fill(area_of_bar(axes, pointed->span, 0, axes.values.high), ink(style.theme.text, 0.3F));
    if (input.dragged)
      draw_chart_box(style, {input.dragged->left, axes.area.top, input.dragged->right, axes.area.bottom});
  }
  draw_timeline_marks(panel, axes);
  if (stacks.columns.empty()) draw_text(axes.area, "No whole frame is in this range.", style.theme.muted, Side::middle);
  if (pointed != nullptr) show_column_tooltip(panel, stacks, *pointed, colors);
  if (input.is_clicked && pointed != nullptr) model.go_to(pointed->slowest, panel.document.timeline());
  if (input.is_dropped && input.dragged->width() >= style(4))
    model.options.zoom.time = axes.box_of(*input.dragged).time;
}

}  // namespace kymo::viewer
