// The Callers panel: the chosen function, between its callers and its callees.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void callers_panel(const PanelContext& panel, Area area) {
  const WindowStyle& style = panel.style;
  AnalysisModels& models = panel.models;
  show_breadcrumbs(panel, area);
  if (!models.function())
    return show_remark(
        panel, area,
        "Click a zone in the timeline, or a function in another panel, to see who calls it and whom it calls.");
  if (!models.callers) return show_no_zones(panel, area);
  auto& [callers, function, callees] = models.caller_tables;
  function.choice = callees.choice = callers.choice;
  const double whole = std::max({callers.greatest(), function.greatest(), callees.greatest()});

  // The callers get the room that they need, up to half.
  const float row = style(22);
  const float gap = style(7);
  const float room = area.height() - style(24) - row - 2 * gap;
  const float needed = row * static_cast<float>(std::max<size_t>(callers.order().size(), 1));
  const float left_over = room - row * static_cast<float>(std::max<size_t>(callees.order().size(), 1));
  const float top =
      area.top + style(24) + std::max(std::min(needed, std::max(std::floor(room / 2), left_over)), 0.0F) + gap;
  show_functions(panel, {area.left, area.top, area.right, top - gap}, callers,
                 {.id = "callers", .heading = "Callers, the function, and callees", .whole_bar = whole});
  show_functions(panel, {area.left, top, area.right, top + row}, function,
                 {.id = "function", .heading = nullptr, .whole_bar = whole});
  const Area below{area.left, top + row + gap, area.right, area.bottom};
  for (const float y : {top - style(4), below.top - style(4)})
    fill({area.left, y, area.right, y + 1}, ink(style.theme.hover));
  if (std::exchange(panel.window_state.wants_table_copied, false))
    panel.clipboard.copy(callers.as_text(models.gigahertz) + function.as_text(models.gigahertz) +
                         callees.as_text(models.gigahertz));
  if (models.callers->function.count == 0) return show_remark(panel, below, "It is not called in this scope.");
  if (callees.table().rows.empty()) return show_remark(panel, below, "It calls no other zone.");
  show_functions(panel, below, callees, {.id = "callees", .heading = nullptr, .whole_bar = whole});
}

}  // namespace kymo::viewer
