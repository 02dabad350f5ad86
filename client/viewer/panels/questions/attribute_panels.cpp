// The Groups and Outliers panels. Each is a line of menus over a table.
#include "client/analysis/attributes/attribute_reports.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void group_menus(const PanelContext& panel, GroupsModel& groups) {
  const std::vector<analysis::Key>& known = groups.known_keys();
  menu_button(panel, "group by", "By " + one_line(title_of_keys(groups.keys())), false,
              "The keys whose values make a group. Ctrl and a click add a key", [&] {
                long_list(panel.style, "keys", 240, known.size(), [&](uint32_t index) {
                  if (named_item(panel.style, one_line(known[index].spelling()),
                                 std::ranges::count(groups.keys(), known[index]) != 0)) {
                    groups.choose_key(known[index], ImGui::GetIO().KeyCtrl);
                    panel.window_state.closes_menu = !ImGui::GetIO().KeyCtrl;
                  }
                  panel.positions.note("key " + known[index].spelling());
                });
              });
  if (panel.models.scope().scope.event != 0) return;
  const std::optional<std::string> measured = groups.measured();
  menu_button(panel, "measured", measured ? "Values of " + one_line(*measured) : "Lengths", measured.has_value(),
              "What the columns are about: the zones' lengths, or a numeric attribute", [&] {
                if (named_item(panel.style, "Lengths", !measured)) groups.measure(std::nullopt);
                const auto attributes = std::ranges::count(known, analysis::Key::Kind::attribute, &analysis::Key::kind);
                long_list(panel.style, "attributes", 240, static_cast<size_t>(attributes), [&](uint32_t index) {
                  if (named_item(panel.style, one_line(known[index].attribute), measured == known[index].attribute)) {
                    groups.measure(known[index].attribute);
                    panel.window_state.closes_menu = true;
                  }
                  panel.positions.note("values of " + known[index].attribute);
                });
              });
}

}  // namespace

void groups_panel(const PanelContext& panel, Area area) {
  GroupsModel& groups = panel.models.groups;
  std::vector<ZoneQuery>& where = panel.models.choice.where;
  ImGui::SetCursorScreenPos(top_left(area));
  group_menus(panel, groups);
  const bool warns = !groups.warnings().empty();
  end_menu_line(panel, area, warns ? std::string_view(groups.warnings()[0]) : "A click narrows the other panels",
                warns ? panel.style.theme.warning : panel.style.theme.muted);
  if (area.height() < 1) return;
  if (groups.table.table().rows.empty())
    return show_remark(panel, area, panel.models.is_settled() ? "Nothing in this scope has these keys." : "Counting…");
  const TableOptions options{
      .id = "groups", .heading = "Group", .highlighted_row = groups.chosen_row(where), .is_main = true};
  if (const std::optional<TableClick> click = show_table(panel, area, groups.table, options))
    groups.choose(click->row, where);
}

void outliers_panel(const PanelContext& panel, Area area) {
  OutliersModel& outliers = panel.models.outliers;
  const auto chosen = static_cast<size_t>(outliers.calls);
  ImGui::SetCursorScreenPos(top_left(area));
  menu_button(panel, "which calls", OutliersModel::kTitles[chosen], false, "The calls that are compared with the rest",
              [&] {
                for (size_t index = 0; index < OutliersModel::kTitles.size(); ++index) {
                  if (named_item(panel.style, OutliersModel::kTitles[index], index == chosen))
                    outliers.calls = static_cast<OutliersModel::Calls>(index);
                  panel.positions.note(OutliersModel::kTitles[index]);
                }
              });
  end_menu_line(panel, area, outliers.sentence(), panel.style.theme.muted);
  if (outliers.distinctions().empty() || area.height() < 1) return;
  const std::optional<TableClick> click =
      show_table(panel, area, outliers.table, {.id = "outliers", .heading = "What sets them apart", .is_main = true});
  if (!click) return;
  const Distinction& distinction = outliers.distinctions()[click->row];
  if (distinction.name) panel.document.timeline().selector().highlight(distinction.name);
  if (distinction.kind == Distinction::Kind::attribute) {
    panel.document.finder.form.fields[ZoneQueryForm::kWhere] = distinction.title;
    panel.document.show_finder(true);
  }
}

}  // namespace kymo::viewer
