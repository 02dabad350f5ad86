// The call tree, as a table and as a flame graph.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo {

void tree_panel(const Desk& desk, Area area) {
  TreeModel& tree = desk.inquiry.tree;
  if (tree.tree().nodes.size() == 1) return show_no_zones(desk, area);
  if (desk.inquiry.function() && area.width() > desk.look(760))
    source_panel(desk, split_off(desk, area, area.width() * 0.44F));
  if (tree.remark() != nullptr) {
    area.bottom -= desk.look(22);
    draw_text({area.left + desk.look(8), area.bottom, area.right, area.bottom + desk.look(22)}, tree.remark(),
              desk.look.theme.warning);
  }
  // The entry that was clicked stands for its function, until another is chosen elsewhere.
  const std::optional<size_t> row = tree.chosen_row();
  const bool is_current = row && tree.rows.row(*row).name == desk.inquiry.function();
  const TableOptions options{"tree",
                             "Name",
                             desk.inquiry.function(),
                             is_current ? row : std::nullopt,
                             is_current && std::exchange(tree.reveals_chosen, false),
                             std::nullopt,
                             true,
                             true,
                             true};
  if (const std::optional<TableClick> click = show_table(desk, area, tree.rows, options)) {
    desk.workspace.tree_has_focus = true;
    if (click->folds) tree.toggle(tree.node_at(click->row));
    if (!click->folds) desk.inquiry.choose_node(tree.node_at(click->row), desk.document.timeline());
  }
}

void flame_panel(const Desk& desk, const Area& area) {
  Inquiry& inquiry = desk.inquiry;
  const CallTree& tree = inquiry.tree.tree();
  if (tree.nodes[0].total == 0) return show_no_zones(desk, area);
  const auto facts_of_node = [&](uint32_t node) {
    const Dictionary& dictionary = desk.document.capture->dictionary;
    const std::vector<Column> columns = tree_columns(tree, dictionary);
    const TableRow row = tree_row(tree, node, *desk.document.timeline().scene().snapshot, dictionary);
    std::vector<Fact> list;
    for (size_t column = 0; column < (node != 0 ? columns.size() : 1); ++column)
      list.push_back({columns[column].title, format_cell(columns[column], row.values[column], inquiry.gigahertz)});
    return list;
  };
  if (const std::optional<uint32_t> node = show_flame(desk, area, inquiry.flame, tree, facts_of_node)) {
    inquiry.tree.load(*node);
    inquiry.choose_node(*node, desk.document.timeline());
  }
}

}  // namespace kymo
