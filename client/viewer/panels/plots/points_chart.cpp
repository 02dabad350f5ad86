// The plot of one function over time, as dots, bars or a heat map, and the list of the points in a dragged box.
#include "client/analysis/units.hpp"
#include "client/viewer/models/plots/plot_text.hpp"
#include "client/viewer/panels/plots/chart.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// A cell with one point is a little fainter than the name's colour, so that lines stand out from noise. Denser cells
/// go towards the colour of text.
uint32_t color_of_density(const Theme& theme, uint32_t color, uint64_t count, uint64_t densest) {
  if (count == 1 && densest > 8) return mix(color, theme.background, 0.35F);
  const double share =
      densest > 1 ? std::log(to_double(count)) / std::log(to_double(std::max<uint64_t>(densest, 8))) : 0;
  return mix(color, theme.is_light ? 0x10131a : 0xffffff, 0.85F * static_cast<float>(share));
}

uint32_t color_of_plot(const PanelContext& panel, const PlotGrid& grid) {
  const uint32_t color = color_of_name(panel.document.capture->dictionary, grid.subject.name);
  // The palette is made for large areas, and is too pale for dots on white.
  return panel.style.theme.is_light ? mix(color, 0, 0.15F) : color;
}

Area area_of_dot(const PlotAxes& axes, const PlotPoint& point, float size) {
  const float left = std::round(axes.x_of(point.time) - size / 2);
  const float top = std::round(axes.y_of(to_double(point.value)) - size / 2);
  return {left, top, left + size, top + size};
}

void draw_points(const PanelContext& panel, const PlotAxes& axes, const PlotGrid& grid) {
  const WindowStyle& style = panel.style;
  const uint32_t color = color_of_plot(panel, grid);
  const PlotForm form = form_of(grid);
  const float size = style(grid.count <= 300 ? 5 : 3);
  for (const PlotCell& cell : grid.cells) {
    const PlotPoint& point = cell.greatest;
    if (form == PlotForm::bars) {
      Area bar = area_of_bar(axes, point.span, axes.values.low, to_double(point.value));
      if (point.value > 0) bar.top = std::min(bar.top, bar.bottom - 1);
      fill(bar, ink(color));
    } else {
      fill(form == PlotForm::dots ? area_of_dot(axes, point, size) : area_of_cell(axes, grid, cell),
           ink(color_of_density(style.theme, color, cell.count, grid.densest)));
    }
  }
}

void mark_point(const PanelContext& panel, const PlotAxes& axes, const PlotPoint& point, uint32_t color) {
  if (!axes.time.overlaps(point.time, point.time)) return;
  const Nanos time = point.is_call() ? point.time : point.span.from + (point.span.to - point.span.from) / 2;
  ImGui::GetWindowDrawList()->AddCircle({axes.x_of(time), axes.y_of(to_double(point.value))}, panel.style(5.5F),
                                        ink(color), 0, panel.style(1.5F));
}

/// Rings the call that is selected in the timeline, if its plotted value is its length.
void mark_selected_call(const PanelContext& panel, const PlotAxes& axes, const PlotGrid& grid) {
  const std::optional<TimelineItem>& item = panel.document.timeline().selection();
  if (!item || !item->zone || grid.subject.sums || panel.models.scope().scope.has_gates()) return;
  const FoundZone& zone = *item->zone;
  if (zone.unfinished || panel.document.capture->dictionary.label(zone.label).name != grid.subject.name) return;
  mark_point(panel, axes, {zone.begin, zone.end - zone.begin, {zone.begin, zone.end}, item->track.track_index()},
             panel.style.theme.accent);
}

void show_cell_tooltip(const PanelContext& panel, const PlotGrid& grid, const PlotCell& cell) {
  PlotModel& model = panel.models.plot;
  const Dictionary& dictionary = panel.document.capture->dictionary;
  const char* noun = noun_of_points(grid.subject, model.is_sampled());
  std::vector<Fact> list =
      facts_of_point(model.point_at(cell.greatest), grid.unit, *panel.document.timeline().scene().snapshot, dictionary);
  if (cell.count > 1) list.push_back({"Greatest of", count_of(cell.count, noun) + " here"});
  begin_chart_tooltip(panel.style, one_line(dictionary.text(grid.subject.name)), color_of_plot(panel, grid));
  facts(panel.style, list);
  paragraph("Click to go there. Drag a box to select.", panel.style.theme.muted);
  ImGui::EndTooltip();
}

void show_selected_points(const PanelContext& panel, Area area, const PlotGrid& grid) {
  const WindowStyle& style = panel.style;
  PlotModel& model = panel.models.plot;
  Timeline& timeline = panel.document.timeline();
  const PlotSelection* selection = model.selection();
  const bool has_points = selection != nullptr && selection->count != 0;
  Area line{area.left + style(8), area.top, area.right, area.top + ImGui::GetFrameHeight()};
  area.top = line.bottom;
  const auto button = [&](const char* symbol, const char* name, const char* meaning) {
    line.right -= width_of(symbol) + 2 * ImGui::GetStyle().FramePadding.x;
    ImGui::SetCursorScreenPos({line.right, line.top});
    ImGui::PushID(name);
    const bool is_clicked = flat_button(style, symbol);
    ImGui::PopID();
    panel.positions.note(name);
    tooltip(style, meaning);
    return is_clicked;
  };
  const bool closes = button(icon::kClose, "close the box", "Select nothing");
  if (has_points && button(icon::kSelection, "box in timeline", "Show their range of time in the timeline"))
    timeline.show(selection->span, kViewMargin);
  if (button(icon::kZoomIn, "zoom to the box", "Zoom the plot to the box"))
    model.options.zoom = {model.box()->time, model.box()->values};

  const char* noun = noun_of_points(grid.subject, model.is_sampled());
  std::string summary = selection != nullptr ? count_of(selection->count, noun) : "Selecting…";
  if (has_points) summary += " · " + format_value(to_double(selection->total), grid.unit);
  draw_text(line, summary, style.theme.text);
  if (has_points) {
    const std::string heading = selection->count > selection->greatest.size()
                                    ? "Top " + format_count(selection->greatest.size())
                                : grid.subject.sums ? "Where"
                                                    : "Called from";
    if (const std::optional<TableClick> click = show_table(
            panel, area, model.selected_points, {.id = "points", .heading = heading.c_str(), .is_main = true}))
      model.go_to(selection->greatest[click->row].point, timeline);
  }
  if (closes) model.select(std::nullopt);
}

}  // namespace

void points_chart(const PanelContext& panel, Area area, const PlotGrid& grid) {
  const WindowStyle& style = panel.style;
  PlotModel& model = panel.models.plot;
  if (model.box())
    show_selected_points(panel, split_off(panel, area, std::min(area.width() * 0.45F, style(470))), grid);
  const PlotAxes axes = draw_chart_axes(panel, area, grid.time, grid.axis, grid.unit);
  const ChartInput input = use_chart(panel, axes);
  const PlotCell* pointed = input.pointer ? cell_near(axes, grid, *input.pointer, style(8)) : nullptr;
  {
    const Surface::Clip clip(panel.canvas, axes.area);
    draw_points(panel, axes, grid);
    if (input.dragged || model.box())
      draw_chart_box(style, input.dragged ? *input.dragged : axes.area_of(*model.box()));
    mark_selected_call(panel, axes, grid);
    if (pointed != nullptr) mark_point(panel, axes, pointed->greatest, style.theme.text);
  }
  draw_timeline_marks(panel, axes);
  if (grid.count == 0) {
    draw_text(axes.area,
              grid.off_axis != 0  ? "All of its values are off the axis."
              : grid.unknown != 0 ? "None was observed from its begin to its end."
              : grid.subject.sums ? "No whole frame is in this range."
                                  : "It is not called in this range, on these threads.",
              style.theme.muted, Side::middle);
  }
  if (pointed != nullptr) show_cell_tooltip(panel, grid, *pointed);
  if (input.is_clicked && pointed != nullptr) model.go_to(pointed->greatest, panel.document.timeline());
  if (input.is_clicked && pointed == nullptr) model.select(std::nullopt);
  if (input.is_dropped) model.select(axes.box_of(*input.dragged));
}

}  // namespace kymo::viewer
