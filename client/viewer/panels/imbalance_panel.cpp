// The Imbalance panel: a menu of the groups of peers, who was slowest, the table of zones, and the chosen zone's peers.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void imbalance_panel(const PanelContext& panel, Area area) {
  ImbalanceModel& model = panel.models.imbalance;
  const std::vector<std::string>& titles = model.group_titles();
  if (titles.empty()) {
    return show_remark(panel, area,
                       panel.models.is_settled()
                           ? "This scope has no peers to compare. Those are the ranks of a job, or "
                             "processes or threads of one name that run side by side."
                           : "Counting…");
  }
  ImGui::SetCursorScreenPos(top_left(area));
  menu_button(panel, "peers", titles[model.group()], false, "The ranks, processes or threads that are compared", [&] {
    long_list(panel.style, "peer groups", 320, titles.size(), [&](uint32_t index) {
      if (named_item(panel.style, titles[index], index == model.group())) {
        model.choose_group(index);
        panel.window_state.closes_menu = true;
      }
      panel.positions.note(titles[index]);
    });
  });
  end_menu_line(panel, area, model.headline(), panel.style.theme.text);
  if (const float margin = panel.style(8); !model.caution().empty()) {
    ImGui::SetCursorScreenPos({area.left + margin, area.top});
    paragraph(model.caution(), panel.style.theme.warning, std::max(area.width() - 2 * margin, margin));
    area.top = last_item().bottom + panel.style(2);
  }
  if (area.height() < 1 || model.zones.table().rows.empty()) return;

  if (area.width() > panel.style(900)) {
    const Area side = split_off(panel, area, area.width() * 0.33F);
    const std::string heading = model.zones.table().rows[model.row()].title;
    show_table(panel, side, model.peers, {.id = "imbalance peers", .heading = heading.c_str(), .has_swatches = false});
  }
  const TableOptions options{.id = "imbalance", .highlighted_row = model.row(), .is_main = true};
  if (const std::optional<TableClick> click = show_table(panel, area, model.zones, options))
    model.choose_row(click->row, panel.document.timeline());
}

}  // namespace kymo::viewer
