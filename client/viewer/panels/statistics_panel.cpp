// The Statistics panel: the flat table, and the chosen function's distribution and slowest calls.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_details(const PanelContext& panel, Area area) {
  AnalysisModels& models = panel.models;
  if (!models.details) return show_remark(panel, area, models.is_settled() ? "" : "Reading its calls…");
  Area line{area.left + panel.style(10), area.top, area.right, area.top + panel.style(22)};
  area.top = line.bottom;
  line.right -= draw_text(line, "whole calls, threads merged", panel.style.theme.muted, Side::right) + panel.style(10);
  draw_text(line, one_line(panel.document.capture->dictionary.text(*models.function())), panel.style.theme.text);
  // Side by side, or where that is too narrow one above the other.
  Area calls{area.left, std::floor(area.top + area.height() * 0.6F), area.right, area.bottom};
  if (area.width() >= panel.style(400)) calls = split_off(panel, area, area.width() * 0.48F);
  area.bottom = calls.left == area.left ? calls.top : area.bottom;
  show_distribution(panel, area, models.details->lengths, facts_of(*models.details));
  if (const std::optional<TableClick> click =
          show_table(panel, calls, models.slowest_calls, {"calls", "Slowest calls"})) {
    const Call& call = models.details->slowest[click->row];
    panel.document.timeline().selector().select(TimelineItem{{DisplayKind::zones, call.track}, call.zone},
                                                Reveal::zoom);
  }
}

}  // namespace

void statistics_panel(const PanelContext& panel, Area area) {
  if (panel.models.statistics.table().rows.empty()) return show_no_zones(panel, area);
  if (panel.models.function() && panel.models.scope().scope.event == 0)
    show_details(panel, split_off(panel, area, std::min(area.width() * 0.45F, panel.style(520))));
  show_functions(panel, area, panel.models.statistics, {.id = "statistics", .is_main = true});
}

}  // namespace kymo::viewer
