// The Compare panel: the differences from a baseline, as a table and as a flame graph.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void compare_panel(const PanelContext& panel, Area area) {
  AnalysisModels& models = panel.models;
  if (models.comparison.baseline_title().empty()) {
    return show_remark(
        panel, area,
        "Choose a baseline above: another capture, or the present scope. For two ranges, keep one as the "
        "baseline, and then move the view or the markers to the other.");
  }
  if (!models.comparison.view) return show_no_zones(panel, area);
  const CompareView& view = *models.comparison.view;
  if (!view.error.empty()) return show_remark(panel, area, "These cannot be compared: " + view.error + ".");

  if (!view.caution.empty()) {
    const Area line{area.left + panel.style(8), area.top, area.right, area.top + panel.style(22)};
    draw_text(line, "Note: " + view.caution + ".", panel.style.theme.warning);
    area.top = line.bottom;
  }
  Area flame = split_off(panel, area, area.width() * 0.44F);
  flame.left += panel.style(8);
  flame.top += panel.style(24);
  draw_text({flame.left, area.top, flame.right, flame.top}, "Red is slower, and blue faster", panel.style.theme.muted);
  show_functions(panel, area, models.comparison.differences, {.id = "differences", .is_main = true});
  const auto facts_of_node = [&](uint32_t node) -> std::vector<Fact> {
    const auto [before, after] = view.trees.values[node];
    const Column& column = models.comparison.differences.table().columns[0];
    return {{"Baseline", format_cell(column, before)},
            {"Now", format_cell(column, after)},
            {"Change", format_cell({.form = Column::Form::share_change}, before > 0 ? after / before - 1 : NAN)}};
  };
  if (const std::optional<uint32_t> node =
          show_flame(panel, flame, models.comparison.flame, view.trees.tree, facts_of_node);
      node.value_or(0) != 0)
    models.choose_function(view.trees.tree.nodes[*node].key, panel.document.timeline(),
                           view.trees.tree.nodes[*node].label);
}

}  // namespace kymo::viewer
