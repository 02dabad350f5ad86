// The sortable table that the analysis panels share, with its rows, tree indentation and context menu.
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/table_columns.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Draws the note and the title of the row at `position`. The tooltip has them whole if they do not fit.
void show_name(const PanelContext& panel, Area area, const SortedTable& table, size_t position, const TableRow& row) {
  const WindowStyle& style = panel.style;
  const bool is_pointed = ImGui::IsItemHovered() && area.contains(ImGui::GetIO().MousePos);
  const std::string note = has_note_column(table.table().columns) ? "" : shortened(row.note);
  const float note_width = note.empty() ? 0 : width_of(note) + style(10);
  std::string title = shortened(row.title);
  const float title_width = width_of(title);
  const float room = area.width() - std::min(note_width, area.width() / 2);
  if (is_pointed && title_width + note_width > area.width())
    tooltip(style, note.empty() ? title : title + "  (" + note + ")");
  if (title_width > room) title = table.shortener_at(position).fit(row.title, room, width_of);
  area.left += draw_text(area, title, style.theme.text) + style(10);
  draw_text(area, NameShortener().fit(note, area.width(), width_of),
            note == "slower"   ? style.theme.danger
            : note == "faster" ? style.theme.accent
                               : style.theme.muted);
}

/// Draws a row's indent, arrow and swatch, and takes them off `area`. Returns the area of the arrow.
Area show_marks(const PanelContext& panel, Area& area, const TableRow& row, uint32_t first_depth,
                const TableOptions& options) {
  const WindowStyle& style = panel.style;
  area.left +=
      std::min(style(14) * static_cast<float>(row.depth - first_depth), std::max(area.width() - style(130), 0.0F));
  const Area fold{area.left - style(8), area.top, area.left + (options.is_tree ? style(16) : 0), area.bottom};
  if (row.is_open) draw_text(area, *row.is_open ? icon::kExpanded : icon::kCollapsed, style.theme.muted);
  area.left = fold.right;
  if (row.name && options.has_swatches)
    area = draw_swatch(style, area, color_of_name(panel.document.capture->dictionary, *row.name));
  return fold;
}

void show_values(const PanelContext& panel, const Area& line, const TableCells& cells, const SortedTable& table,
                 const TableRow& row, const TableOptions& options) {
  const Theme& theme = panel.style.theme;
  const std::vector<Column>& columns = table.table().columns;
  for (const size_t column : cells.shown) {
    Area cell = cells.values[column].in(line);
    const Column::Form form = columns[column].form;
    const std::string text = shortened(cell_text(columns, row, column, panel.models.gigahertz));
    cell.left += panel.style(form == Column::Form::note ? 16 : 4);
    if (width_of(text) > cell.width() && cell.contains(ImGui::GetIO().MousePos)) tooltip(panel.style, text);
    draw_text(cell, text, form == Column::Form::share ? theme.muted : theme.text,
              form == Column::Form::note ? Side::left : Side::right);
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
  const TableCells cells(style, table, area.width() - style(16) - ImGui::GetStyle().ScrollbarSize, options);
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
      Area name = cells.title.in(line);
      const bool is_on_fold =
          show_marks(panel, name, row, first_depth, options).contains(ImGui::GetIO().MousePos) && is_tree;
      show_name(panel, name, table, static_cast<size_t>(index), row);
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
  if (!click) return;
  const TableRow& row = table.table().rows[click->row];
  if (row.name) panel.models.choose_function(row.name, panel.document.timeline(), row.member);
}

}  // namespace kymo::viewer
