#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo {
namespace {

void show_details(const Desk& desk, Area area) {
  Inquiry& inquiry = desk.inquiry;
  if (!inquiry.details) return show_remark(desk, area, inquiry.is_settled() ? "" : "Reading its calls…");
  Area line{area.left + desk.look(10), area.top, area.right, area.top + desk.look(22)};
  area.top = line.bottom;
  line.right -= draw_text(line, "whole calls, threads merged", desk.look.theme.muted, Side::right) + desk.look(10);
  draw_text(line, one_line(desk.document.capture->dictionary.text(*inquiry.function())), desk.look.theme.text);
  // Side by side, or where that is too narrow one above the other.
  Area calls{area.left, std::floor(area.top + area.height() * 0.6F), area.right, area.bottom};
  if (area.width() >= desk.look(400)) calls = split_off(desk, area, area.width() * 0.48F);
  area.bottom = calls.left == area.left ? calls.top : area.bottom;
  show_distribution(desk, area, inquiry.details->lengths, facts_of(*inquiry.details));
  if (const std::optional<TableClick> click =
          show_table(desk, calls, inquiry.slowest_calls, {"calls", "Slowest calls"})) {
    const Call& call = inquiry.details->slowest[click->row];
    desk.document.timeline().select(Item{{TrackKind::thread, call.thread}, call.zone}, Reveal::zoom);
  }
}

}  // namespace

void statistics_panel(const Desk& desk, Area area) {
  if (desk.inquiry.statistics.table().rows.empty()) return show_no_zones(desk, area);
  if (desk.inquiry.function() && desk.inquiry.scope().scope.event == 0)
    show_details(desk, split_off(desk, area, std::min(area.width() * 0.45F, desk.look(520))));
  show_functions(desk, area, desk.inquiry.statistics, {.id = "statistics", .is_main = true});
}

}  // namespace kymo
