// The sortable table that the analysis panels share, with its headings, tree indentation and context menu.
#include <numeric>

#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Where the parts of a row go, from its left edge. Columns that do not fit have no width.
struct Cells {
  struct Span {
    float left = 0;
    float right = 0;
    [[nodiscard]] Area in(const Area& line) const {
      return {line.left + left, line.top, line.left + right, line.bottom};
    }
  };
  Span bar;
  Span title;
  std::vector<Span> values;

  Cells(const WindowStyle& style, SortedTable& table, float width, bool has_bar) {
    const std::vector<Column>& columns = table.table().columns;
    std::vector<float> widths;
    for (size_t column_index = 0; column_index < columns.size(); ++column_index) {
      widths.push_back(std::max(style(columns[column_index].form == Column::Form::share ? 66 : 84),
                                width_of(table.choice.heading_of(columns, column_index)) + style(26)));
    }
    bar.right = has_bar ? std::floor(std::min(style(110), width / 8)) : 0;
    table.choice.fit(columns, static_cast<size_t>(std::max(table.column().value_or(0), 0)),
                     width - bar.right - std::min(style(has_bar ? 260 : 210), 0.4F * width), widths);
    const float used = std::accumulate(widths.begin(), widths.end(), bar.right);
    title = has_bar ? Span{used + style(20), width} : Span{0, std::max(width - used, style(40))};
    float left = has_bar ? bar.right : title.right;
    for (const float each : widths) values.push_back({std::exchange(left, left + each), left});
  }
};

void show_headings(const PanelContext& panel, const Area& line, const Cells& cells, SortedTable& table,
                   const TableOptions& options) {
  const std::vector<Column>& columns = table.table().columns;
  for (int index = SortedTable::kTitles; index < std::ssize(columns); ++index) {
    const bool is_title = index == SortedTable::kTitles;
    const Area cell = (is_title ? cells.title : cells.values[index]).in(line);
    if (cell.width() <= 0) continue;
    const std::string title = is_title ? options.heading : table.choice.heading_of(columns, index);
    ImGui::PushID(index);
    if (cover("heading", cell)) table.sort_by(index);
    ImGui::PopID();
    panel.positions.note(std::string(options.id) + " by " + title);
    tooltip(panel.style, is_title ? "In the order of the alphabet" : columns[index].meaning, "click to sort");
    const bool sorts = index == table.column();
    draw_text(cell,
              (!sorts                  ? ""
               : table.is_descending() ? "↓ "
                                       : "↑ ") +
                  title,
              sorts || ImGui::IsItemHovered() ? panel.style.theme.text : panel.style.theme.muted,
              is_title ? Side::left : Side::right);
  }
}

/// Draws a row's title, and returns the area of its expand arrow.
Area show_title(const PanelContext& panel, Area area, const TableRow& row, bool is_tree, uint32_t first_depth,
                bool has_swatch) {
  const WindowStyle& style = panel.style;
  area.left +=
      std::min(style(14) * static_cast<float>(row.depth - first_depth), std::max(area.width() - style(130), 0.0F));
  const Area fold{area.left - style(8), area.top, area.left + (is_tree ? style(16) : 0), area.bottom};
  if (row.is_open) draw_text(area, *row.is_open ? icon::kExpanded : icon::kCollapsed, style.theme.muted);
  area.left = fold.right;
  if (row.name && has_swatch)
    area = draw_swatch(style, area, color_of_name(panel.document.capture->dictionary, *row.name));
  const float note = row.note.empty() ? 0 : std::min(width_of(row.note) + style(10), area.width() / 2);
  area.left +=
      draw_text({area.left, area.top, area.right - note, area.bottom}, shortened(row.title), style.theme.text) +
      style(10);
  draw_text(area, shortened(row.note),
            row.note == "slower"   ? style.theme.danger
            : row.note == "faster" ? style.theme.accent
                                   : style.theme.muted);
  return fold;
}

void show_values(const PanelContext& panel, const Area& line, const Cells& cells, const SortedTable& table,
                 const TableRow& row, const TableOptions& options) {
  const std::vector<Column>& columns = table.table().columns;
  for (size_t column = 0; column < columns.size(); ++column) {
    const Area cell = cells.values[column].in(line);
    const bool is_share = columns[column].form == Column::Form::share;
    if (cell.width() > 0)
      draw_text(cell, format_cell(columns[column], row.values[column], panel.models.gigahertz),
                is_share ? panel.style.theme.muted : panel.style.theme.text, Side::right);
  }
  const auto sorted = static_cast<size_t>(table.column().value_or(SortedTable::kTitles));
  if (options.whole_bar.value_or(0) <= 0 || sorted >= columns.size() || !(row.values[sorted] > 0)) return;
  const Area bar = cells.bar.in(line);
  const float length = std::max(static_cast<float>(row.values[sorted] / *options.whole_bar) * bar.width(), 1.0F);
  fill({bar.left, bar.top + panel.style(5), bar.left + length, bar.bottom - panel.style(5)},
       ink(panel.style.theme.accent, 0.75F), panel.style(2));
}

void show_menu(const PanelContext& panel, const SortedTable& table, size_t row, const TableOptions& options) {
  panel.commands.popup_menu(panel.style, "row", [&] {
    if (ImGui::MenuItem("Copy this row")) panel.clipboard.copy(table.as_text(panel.models.gigahertz, row));
    panel.positions.note("Copy this row");
    if (ImGui::MenuItem("Copy the table")) panel.clipboard.copy(table.as_text(panel.models.gigahertz));
    if (ImGui::MenuItem("Export the table as CSV…"))
      panel.exporter.export_table(table.shown(), options.id, options.is_tree);
    panel.positions.note("Export the table");
    ImGui::Separator();
    panel.commands.function_items();
  });
}

}  // namespace

std::optional<TableClick> show_table(const PanelContext& panel, const Area& area, SortedTable& table,
                                     const TableOptions& options) {
  const WindowStyle& style = panel.style;
  const float height = style(22);
  if (options.is_main && std::exchange(panel.window_state.wants_table_copied, false))
    panel.clipboard.copy(table.as_text(panel.models.gigahertz));
  const Cells cells(style, table, area.width() - style(16) - ImGui::GetStyle().ScrollbarSize,
                    options.whole_bar.has_value());
  const float top = area.top + (options.heading != nullptr ? style(24) : 0);
  ImGui::PushID(options.id);
  if (options.heading != nullptr)
    show_headings(panel, {area.left + style(8), area.top, area.right, top}, cells, table, options);

  std::optional<TableClick> click;
  ImGui::SetCursorScreenPos({area.left, top});
  ImGui::BeginChild("rows", {area.width(), std::max(area.bottom - top, 1.0F)});
  const float highlighted_top = static_cast<float>(options.highlighted_row.value_or(0)) * height;
  if (options.reveals_highlighted_row &&
      (highlighted_top < ImGui::GetScrollY() || highlighted_top + height > ImGui::GetScrollY() + area.bottom - top))
    ImGui::SetScrollY(highlighted_top - (area.bottom - top) * 0.6F);
  const bool is_tree = options.is_tree;
  int* menu_row = ImGui::GetStateStorage()->GetIntRef(ImGui::GetID("menu row"));
  bool opens_menu = false;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(table.order().size()), height);
  while (clipper.Step()) {
    // Deep in a tree, the indents count from the outermost row in view.
    uint32_t first_depth = UINT32_MAX;
    for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index)
      first_depth = std::min(first_depth, table.row(table.order()[index]).depth);
    first_depth -= first_depth % 8;
    for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index) {
      const size_t row_index = table.order()[index];
      const TableRow row = table.row(row_index);
      Area line;
      const bool clicked = clickable_row(style, index, height, line,
                                         options.highlighted_row ? options.highlighted_row == row_index
                                                                 : row.name && row.name == options.highlighted_name);
      if (panel.positions.are_wanted) panel.positions.note(std::string(options.id) + " " + row.title);
      const bool is_on_fold = show_title(panel, cells.title.in(line), row, is_tree, first_depth, options.has_swatches)
                                  .contains(ImGui::GetIO().MousePos) &&
                              is_tree;
      show_values(panel, line, cells, table, row, options);
      if (!ImGui::IsItemHovered()) continue;
      if (clicked) click = {row_index, is_on_fold};
      if (is_tree && !is_on_fold && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) click = {row_index, true};
      if (ImGui::IsMouseReleased(ImGuiMouseButton_Right)) {
        *menu_row = static_cast<int>(row_index);
        opens_menu = true;
        click = {row_index};
      }
    }
  }
  ImGui::PopStyleVar();
  if (opens_menu) ImGui::OpenPopup("row");
  show_menu(panel, table, static_cast<size_t>(*menu_row), options);
  if (table.order().empty() && !table.table().rows.empty()) ImGui::TextDisabled("  Nothing passes the filter.");
  ImGui::EndChild();
  ImGui::PopID();
  return click;
}

void show_functions(const PanelContext& panel, const Area& area, SortedTable& table, TableOptions options) {
  options.highlighted_name = panel.models.function();
  const std::optional<TableClick> click = show_table(panel, area, table, options);
  if (const std::optional<NameId> name = click ? table.table().rows[click->row].name : std::nullopt)
    panel.models.choose_function(name, panel.document.timeline());
}

}  // namespace kymo::viewer
