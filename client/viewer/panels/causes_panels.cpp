// The panels that show reports: locks, states and their like, memory, and the critical path.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo {
namespace {

/// Takes the room for it off the area's top.
void show_warning(const Desk& desk, Area& area, const std::string& text, uint32_t color) {
  ImGui::SetCursorScreenPos({area.left + desk.look(8), area.top + desk.look(2)});
  paragraph(text, color, std::max(area.width() - desk.look(16), 1.0F));
  area.top = last_item().bottom + desk.look(4);
}

/// Returns true if it has had to say why there is no table.
bool explain(const Desk& desk, const Area& area, const Sheet& sheet) {
  const std::string& advice = desk.inquiry.causes.advice;
  if (advice.empty() && !sheet.rows.empty()) return false;
  show_remark(desk, area,
              !advice.empty()             ? advice
              : desk.inquiry.is_settled() ? "There are none in this scope."
                                          : "Counting…");
  return true;
}

void show_stack(const Desk& desk, const Area& area) {
  const std::vector<std::string>& stack = desk.inquiry.causes.stack();
  if (stack.empty()) return show_remark(desk, area, "Click an allocation to see its whole stack here.");
  ImGui::SetCursorScreenPos({area.left + desk.look(8), area.top + desk.look(4)});
  ImGui::BeginChild("stack", {area.width() - desk.look(8), std::max(area.height() - desk.look(4), 1.0F)});
  heading(desk.look, "Its stack");
  for (const std::string& name : stack)
    draw_text(next_line(), name, &name == stack.data() ? desk.look.theme.text : desk.look.theme.muted);
  ImGui::EndChild();
}

}  // namespace

void report_panel(const Desk& desk, Area area, Topic topic) {
  constexpr size_t kMostWarnings = 2;
  const Theme& theme = desk.look.theme;
  const std::vector<std::string>& warnings =
      topic == Topic::locks ? desk.document.deadlocks : desk.document.inspecting.cautions();
  const bool has_warnings = topic == Topic::locks || topic == Topic::states;
  for (size_t place = 0; has_warnings && place < std::min(warnings.size(), kMostWarnings); ++place)
    show_warning(desk, area, warnings[place], topic == Topic::locks ? theme.danger : theme.warning);
  Sheet& sheet = desk.inquiry.causes.reports[static_cast<size_t>(topic)];
  if (area.height() <= 0 || explain(desk, area, sheet)) return;
  constexpr const char* kHeadings[] = {"State", "Task", "Span", "Flow", "Signal", "Lock"};
  // A state's colour does not follow from its name.
  const TableOptions options{.id = "report",
                             .heading = kHeadings[static_cast<size_t>(topic)],
                             .is_main = true,
                             .has_swatches = topic != Topic::states};
  if (const std::optional<TableClick> click = show_table(desk, area, sheet.table, options))
    sheet.go_to(click->row, desk.document.timeline());
}

void memory_panel(const Desk& desk, Area area) {
  constexpr size_t kMostPools = 3;
  Causes& causes = desk.inquiry.causes;
  if (explain(desk, area, causes.pools)) return;
  const Area allocations = split_off(desk, area, area.width() * 0.6F);
  const float height =
      desk.look(26) + desk.look(22) * static_cast<float>(std::min(causes.pools.rows.size(), kMostPools));
  const Area pools{area.left, area.top, area.right, std::min(area.top + height, area.bottom)};
  if (const std::optional<TableClick> click = show_table(desk, pools, causes.pools.table, {"pools", "Pool"}))
    causes.pools.go_to(click->row, desk.document.timeline());
  area.top = pools.bottom;
  if (area.height() > desk.look(24)) show_stack(desk, area);
  const TableOptions options{
      .id = "allocations", .heading = "Allocated in", .lit_name = desk.inquiry.function(), .is_main = true};
  if (const std::optional<TableClick> click = show_table(desk, allocations, causes.allocations.table, options)) {
    causes.choose_allocation(click->row);
    desk.inquiry.choose_function(causes.allocations.table.table().rows[click->row].name, desk.document.timeline());
  }
}

void path_panel(const Desk& desk, Area area) {
  Causes& causes = desk.inquiry.causes;
  if (explain(desk, area, causes.path)) return;
  if (causes.path.rows.size() == 1)
    show_warning(desk, area, "No flow arrived in this zone, and it did not wait for another thread.",
                 desk.look.theme.muted);
  const TableOptions options{.id = "path", .heading = "Thread, and what it mostly did", .is_main = true};
  if (const std::optional<TableClick> click = show_table(desk, area, causes.path.table, options))
    causes.go_to_step(click->row, desk.document.timeline());
}

}  // namespace kymo
