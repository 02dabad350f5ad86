// The panels that show reports: locks, states and their like, memory, and the critical path.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Draws a warning at the top of `area`, and shrinks `area` by its height.
void show_warning(const PanelContext& panel, Area& area, const std::string& text, uint32_t color) {
  ImGui::SetCursorScreenPos({area.left + panel.look(8), area.top + panel.look(2)});
  paragraph(text, color, std::max(area.width() - panel.look(16), 1.0F));
  area.top = last_item().bottom + panel.look(4);
}

/// If there is no table to show, says why and returns true.
bool explain(const PanelContext& panel, const Area& area, const ReportView& sheet) {
  const std::string& advice = panel.models.causes.advice;
  if (advice.empty() && !sheet.rows.empty()) return false;
  show_remark(panel, area,
              !advice.empty()             ? advice
              : panel.models.is_settled() ? "There are none in this scope."
                                          : "Counting…");
  return true;
}

void show_stack(const PanelContext& panel, const Area& area) {
  const std::vector<std::string>& stack = panel.models.causes.stack();
  if (stack.empty()) return show_remark(panel, area, "Click an allocation to see its whole stack here.");
  ImGui::SetCursorScreenPos({area.left + panel.look(8), area.top + panel.look(4)});
  ImGui::BeginChild("stack", {area.width() - panel.look(8), std::max(area.height() - panel.look(4), 1.0F)});
  heading(panel.look, "Its stack");
  for (const std::string& name : stack)
    draw_text(next_line(), name, &name == stack.data() ? panel.look.theme.text : panel.look.theme.muted);
  ImGui::EndChild();
}

}  // namespace

void report_panel(const PanelContext& panel, Area area, Topic topic) {
  constexpr size_t kMostWarnings = 2;
  const Theme& theme = panel.look.theme;
  const std::vector<std::string>& warnings =
      topic == Topic::locks ? panel.document.deadlocks : panel.document.inspector_runner.cautions();
  const bool has_warnings = topic == Topic::locks || topic == Topic::states;
  for (size_t place = 0; has_warnings && place < std::min(warnings.size(), kMostWarnings); ++place)
    show_warning(panel, area, warnings[place], topic == Topic::locks ? theme.danger : theme.warning);
  ReportView& sheet = panel.models.causes.reports[static_cast<size_t>(topic)];
  if (area.height() <= 0 || explain(panel, area, sheet)) return;
  constexpr const char* kHeadings[] = {"State", "Task", "Span", "Flow", "Signal", "Lock"};
  // A state's colour does not follow from its name.
  const TableOptions options{.id = "report",
                             .heading = kHeadings[static_cast<size_t>(topic)],
                             .is_main = true,
                             .has_swatches = topic != Topic::states};
  if (const std::optional<TableClick> click = show_table(panel, area, sheet.table, options))
    sheet.go_to(click->row, panel.document.timeline());
}

void memory_panel(const PanelContext& panel, Area area) {
  constexpr size_t kMostPools = 3;
  Causes& causes = panel.models.causes;
  if (explain(panel, area, causes.pools)) return;
  const Area allocations = split_off(panel, area, area.width() * 0.6F);
  const float height =
      panel.look(26) + panel.look(22) * static_cast<float>(std::min(causes.pools.rows.size(), kMostPools));
  const Area pools{area.left, area.top, area.right, std::min(area.top + height, area.bottom)};
  if (const std::optional<TableClick> click = show_table(panel, pools, causes.pools.table, {"pools", "Pool"}))
    causes.pools.go_to(click->row, panel.document.timeline());
  area.top = pools.bottom;
  if (area.height() > panel.look(24)) show_stack(panel, area);
  const TableOptions options{
      .id = "allocations", .heading = "Allocated in", .lit_name = panel.models.function(), .is_main = true};
  if (const std::optional<TableClick> click = show_table(panel, allocations, causes.allocations.table, options)) {
    causes.choose_allocation(click->row);
    panel.models.choose_function(causes.allocations.table.table().rows[click->row].name, panel.document.timeline());
  }
}

void path_panel(const PanelContext& panel, Area area) {
  Causes& causes = panel.models.causes;
  if (explain(panel, area, causes.path)) return;
  if (causes.path.rows.size() == 1)
    show_warning(panel, area, "No flow arrived in this zone, and it did not wait for another thread.",
                 panel.look.theme.muted);
  const TableOptions options{.id = "path", .heading = "Thread, and what it mostly did", .is_main = true};
  if (const std::optional<TableClick> click = show_table(panel, area, causes.path.table, options))
    causes.go_to_step(click->row, panel.document.timeline());
}

}  // namespace kymo::viewer
