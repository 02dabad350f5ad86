#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo {

void compare_panel(const Desk& desk, Area area) {
  Inquiry& inquiry = desk.inquiry;
  if (inquiry.baseline_title().empty()) {
    return show_remark(
        desk, area,
        "Choose a baseline above: another capture, or the present scope. For two ranges, keep one as the "
        "baseline, and then move the view or the markers to the other.");
  }
  if (!inquiry.comparison) return show_no_zones(desk, area);
  const CompareView& view = *inquiry.comparison;
  if (!view.error.empty()) return show_remark(desk, area, "These cannot be compared: " + view.error + ".");

  if (!view.caution.empty()) {
    const Area line{area.left + desk.look(8), area.top, area.right, area.top + desk.look(22)};
    draw_text(line, "Note: " + view.caution + ".", desk.look.theme.warning);
    area.top = line.bottom;
  }
  Area flame = split_off(desk, area, area.width() * 0.44F);
  flame.left += desk.look(8);
  flame.top += desk.look(24);
  draw_text({flame.left, area.top, flame.right, flame.top}, "Red is slower, and blue faster", desk.look.theme.muted);
  show_functions(desk, area, inquiry.differences, {.id = "differences", .is_main = true});
  const auto facts_of_node = [&](uint32_t node) -> std::vector<Fact> {
    const auto [before, after] = view.trees.values[node];
    const Column& column = inquiry.differences.table().columns[0];
    return {{"Baseline", format_cell(column, before)},
            {"Now", format_cell(column, after)},
            {"Change", format_cell({.form = Column::Form::share_change}, before > 0 ? after / before - 1 : NAN)}};
  };
  if (const std::optional<uint32_t> node =
          show_flame(desk, flame, inquiry.difference_flame, view.trees.tree, facts_of_node);
      node.value_or(0) != 0)
    inquiry.choose_function(view.trees.tree.nodes[*node].key, desk.document.timeline(),
                            view.trees.tree.nodes[*node].label);
}

}  // namespace kymo
