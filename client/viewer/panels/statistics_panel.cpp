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
  const WindowStyle& style = panel.style;
  const std::string name = one_line(panel.document.capture->dictionary.text(*models.function()));
  const char* remark =
      models.scope().scope.event == 0 ? "whole calls, threads merged" : "estimated from runs of samples";
  if (line.width() > style(340)) line.right -= draw_text(line, remark, style.theme.muted, Side::right) + style(10);
  draw_text(line, NameShortener().fit(name, line.width(), width_of), style.theme.text);
  if (models.details->lengths.count == 0 &&
      std::ranges::any_of(models.scope().reshaped.reshaping.steps, &ReshapeStep::renames))
    return show_remark(panel, area,
                       "No finished call has this name. For the calls in a group or a library, undo that step.");
  // Side by side, or where that is too narrow one above the other.
  Area calls{area.left, std::floor(area.top + area.height() * 0.55F), area.right, area.bottom};
  if (area.width() >= style(440))
    calls = split_off(panel, area, area.width() - std::min(style(240), area.width() * 0.34F));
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
  const WindowStyle& style = panel.style;
  show_breadcrumbs(panel, area);
  if (panel.models.statistics.table().rows.empty()) return show_no_zones(panel, area);
  // The details go to the right, or in a tall and narrow panel below. A small panel has only the table.
  if (panel.models.function() && area.width() < style(900) && area.height() >= style(400)) {
    const Area below{area.left, std::floor(area.top + area.height() / 2), area.right, area.bottom};
    area.bottom = below.top - style(4);
    fill({area.left, below.top - 1, area.right, below.top}, ink(style.theme.line));
    show_details(panel, below);
  } else if (panel.models.function() && area.width() >= style(560)) {
    show_details(panel, split_off(panel, area, std::min(area.width() * 0.55F, style(860))));
  }
  show_functions(panel, area, panel.models.statistics, {.id = "statistics", .is_main = true});
}

}  // namespace kymo::viewer
