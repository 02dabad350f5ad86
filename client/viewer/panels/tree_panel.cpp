// The call tree, as a table and as a flame graph.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void tree_panel(const PanelContext& panel, Area area) {
  TreeModel& tree = panel.models.tree;
  show_breadcrumbs(panel, area);
  if (tree.tree().nodes.size() == 1) return show_no_zones(panel, area);
  if (panel.models.function() && area.width() > panel.style(1000) && !panel.preferences.is_showing(PanelKind::source))
    source_panel(panel, split_off(panel, area, area.width() * 0.44F));
  if (tree.remark() != nullptr) {
    area.bottom -= panel.style(22);
    draw_text({area.left + panel.style(8), area.bottom, area.right, area.bottom + panel.style(22)}, tree.remark(),
              panel.style.theme.warning);
  }
  // The entry that was clicked stands for its function, until another is chosen elsewhere.
  const std::optional<size_t> row = tree.chosen_row();
  const bool is_current = row && (tree.rows.row(*row).name == panel.models.function() || tree.has_chosen_selection());
  const TableOptions options{"tree",
                             "Name",
                             panel.models.function(),
                             is_current ? row : std::nullopt,
                             is_current && std::exchange(tree.reveals_chosen, false),
                             std::nullopt,
                             true,
                             true,
                             true};
  if (const std::optional<TableClick> click = show_table(panel, area, tree.rows, options)) {
    panel.window_state.tree_has_focus = true;
    if (click->folds) tree.toggle(tree.node_at(click->row));
    if (!click->folds) panel.models.choose_node(tree.node_at(click->row), panel.document.timeline());
  }
}

void flame_panel(const PanelContext& panel, Area area) {
  AnalysisModels& models = panel.models;
  show_breadcrumbs(panel, area);
  const CallTree& tree = models.tree.tree();
  if (tree.nodes[0].total == 0) return show_no_zones(panel, area);
  const auto facts_of_node = [&](uint32_t node) {
    const Dictionary& dictionary = panel.document.capture->dictionary;
    const std::vector<Column> columns = tree_columns(tree, dictionary);
    const TableRow row = tree_row(tree, node, *panel.document.timeline().scene().snapshot, dictionary);
    std::vector<Fact> list;
    for (size_t column = 0; column < (node != 0 ? columns.size() : 1); ++column)
      list.push_back({columns[column].title, format_cell(columns[column], row.values[column], models.gigahertz)});
    return list;
  };
  if (const std::optional<uint32_t> node = show_flame(panel, area, models.flame, tree, facts_of_node)) {
    models.tree.load(*node);
    models.choose_node(*node, panel.document.timeline());
  }
}

}  // namespace kymo::viewer
