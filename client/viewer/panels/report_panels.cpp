// The panels that show reports: locks, states and their like, memory, processes, and the critical path.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Draws a warning at the top of `area`, and shrinks `area` by its height.
void show_warning(const PanelContext& panel, Area& area, const std::string& text, uint32_t color) {
  ImGui::SetCursorScreenPos({area.left + panel.style(8), area.top + panel.style(2)});
  paragraph(text, color, std::max(area.width() - panel.style(16), 1.0F));
  area.top = last_item().bottom + panel.style(4);
}

/// If there is no table to show, says why and returns true.
bool explain(const PanelContext& panel, const Area& area, const ReportView& report_view) {
  const std::string& advice = report_view.advice;
  if (advice.empty() && !report_view.rows.empty()) return false;
  show_remark(panel, area,
              !advice.empty()             ? advice
              : panel.models.is_settled() ? "There are none in this scope."
                                          : "Counting…");
  return true;
}

void show_stack(const PanelContext& panel, const Area& area) {
  const std::vector<std::string>& stack = panel.models.reports_model.stack();
  if (stack.empty()) return show_remark(panel, area, "Click an allocation to see its whole stack here.");
  ImGui::SetCursorScreenPos({area.left + panel.style(8), area.top + panel.style(4)});
  ImGui::BeginChild("stack", {area.width() - panel.style(8), std::max(area.height() - panel.style(4), 1.0F)});
  heading(panel.style, "Its stack");
  for (const std::string& name : stack)
    draw_text(next_line(), name, &name == stack.data() ? panel.style.theme.text : panel.style.theme.muted);
  ImGui::EndChild();
}

}  // namespace

void report_panel(const PanelContext& panel, Area area, Topic topic) {
  constexpr size_t kMostWarnings = 2;
  const Theme& theme = panel.style.theme;
  const std::vector<std::string>& warnings =
      topic == Topic::locks ? panel.document.deadlocks : panel.document.inspector_runner.cautions();
  const bool has_warnings = topic == Topic::locks || topic == Topic::states;
  for (size_t index = 0; has_warnings && index < std::min(warnings.size(), kMostWarnings); ++index)
    show_warning(panel, area, warnings[index], topic == Topic::locks ? theme.danger : theme.warning);
  ReportView& report_view = panel.models.reports_model.reports[static_cast<size_t>(topic)];
  if (area.height() <= 0 || explain(panel, area, report_view)) return;
  constexpr const char* kHeadings[] = {"State", "Task", "Span", "Flow", "Signal", "Lock"};
  // A state's colour does not follow from its name.
  const TableOptions options{.id = "report",
                             .heading = kHeadings[static_cast<size_t>(topic)],
                             .is_main = true,
                             .has_swatches = topic != Topic::states};
  if (const std::optional<TableClick> click = show_table(panel, area, report_view.table, options))
    report_view.go_to(click->row, panel.document.timeline());
}

void memory_panel(const PanelContext& panel, Area area) {
  constexpr size_t kMostPools = 3;
  ReportsModel& reports_model = panel.models.reports_model;
  if (explain(panel, area, reports_model.pools)) return;
  const Area allocations = split_off(panel, area, area.width() * 0.6F);
  const float height =
      panel.style(26) + panel.style(22) * static_cast<float>(std::min(reports_model.pools.rows.size(), kMostPools));
  const Area pools{area.left, area.top, area.right, std::min(area.top + height, area.bottom)};
  if (const std::optional<TableClick> click = show_table(panel, pools, reports_model.pools.table, {"pools", "Pool"}))
    reports_model.pools.go_to(click->row, panel.document.timeline());
  area.top = pools.bottom;
  if (area.height() > panel.style(24)) show_stack(panel, area);
  const TableOptions options{
      .id = "allocations", .heading = "Allocated in", .highlighted_name = panel.models.function(), .is_main = true};
  if (const std::optional<TableClick> click =
          show_table(panel, allocations, reports_model.allocations.table, options)) {
    reports_model.choose_allocation(click->row);
    panel.models.choose_function(reports_model.allocations.table.table().rows[click->row].name,
                                 panel.document.timeline());
  }
}

void processes_panel(const PanelContext& panel, const Area& area) {
  ProcessesModel& processes = panel.models.processes;
  if (processes.view.rows.empty())
    return show_remark(panel, area, panel.models.is_settled() ? "No process lived in this scope." : "Counting…");
  const TableOptions options{.id = "processes",
                             .heading = "Process",
                             .highlighted_row = processes.chosen_row(panel.models.choice),
                             .is_main = true};
  if (const std::optional<TableClick> click = show_table(panel, area, processes.view.table, options))
    processes.choose(click->row, *panel.document.timeline().scene().snapshot, panel.models.choice);
}

void path_panel(const PanelContext& panel, Area area) {
  ReportsModel& reports_model = panel.models.reports_model;
  if (explain(panel, area, reports_model.path)) return;
  if (reports_model.path.rows.size() == 1)
    show_warning(panel, area, "No flow arrived in this zone, and it did not wait for another thread.",
                 panel.style.theme.muted);
  const TableOptions options{.id = "path", .heading = "Thread, and what it mostly did", .is_main = true};
  if (const std::optional<TableClick> click = show_table(panel, area, reports_model.path.table, options))
    reports_model.go_to_step(click->row, panel.document.timeline());
}

}  // namespace kymo::viewer
