#include "client/viewer/widgets/table_columns.hpp"

#include <numeric>

#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr float kNarrowestColumn = 40;
constexpr float kEdgeWidth = 9;  // of the handle at a heading's right edge

float usual_width(const WindowStyle& style, const SortedTable& table, size_t index) {
  const std::vector<Column>& columns = table.table().columns;
  const Column::Form form = columns[index].form;
  return std::max(style(form == Column::Form::share  ? 66
                        : form == Column::Form::note ? 110
                                                     : 84),
                  width_of(table.choice.heading_of(columns, index)) + style(26));
}

/// The room that the longest title takes, so that in a wide panel the numbers stay near the names.
float room_for_titles(const WindowStyle& style, const SortedTable& table, const TableOptions& options) {
  if (options.is_tree || options.whole_bar) return FLT_MAX;
  return std::max(1.1F * width_of(shortened(table.longest_title())) + style(40),
                  width_of(options.heading != nullptr ? options.heading : "") + style(30));
}

/// Handles the right edge of the column `index`, or of the titles.
void show_edge(const PanelContext& panel, const Area& cell, float room, SortedTable& table, int index,
               const std::string& name) {
  const WindowStyle& style = panel.style;
  const auto resize = [&](std::optional<float> width) {
    if (index == SortedTable::kTitles) table.choice.title_width = width;
    if (index != SortedTable::kTitles) table.choice.resize(table.table().columns[index], width);
  };
  cover("edge", {cell.right, cell.top, cell.right + style(kEdgeWidth), cell.bottom});
  panel.positions.note(name);
  const bool is_held = ImGui::IsItemActive() && ImGui::IsMouseDown(ImGuiMouseButton_Left);
  const bool is_pointed = is_held || ImGui::IsItemHovered();
  ImGuiStorage& storage = *ImGui::GetStateStorage();
  if (ImGui::IsItemActivated()) storage.SetFloat(ImGui::GetID("width before"), cell.width());
  if (is_held && was_dragged(ImGuiMouseButton_Left)) {
    const float width =
        storage.GetFloat(ImGui::GetID("width before")) + ImGui::GetMouseDragDelta(ImGuiMouseButton_Left, 0).x;
    resize(std::max(std::min(width, room), style(kNarrowestColumn)) / style.scale);
  }
  if (is_pointed && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) resize(std::nullopt);
  if (is_pointed) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
  tooltip(style, "Drag to resize, or double-click for the usual width");
  const float x = cell.right + style(5);
  fill({x, cell.top + style(5), x + 1, cell.bottom - style(5)},
       ink(is_pointed ? style.theme.accent : style.theme.hover));
}

/// Shows where the heading that is being dragged would go, and moves it there when it is let go.
void drag_heading(const PanelContext& panel, const Area& line, const TableCells& cells, SortedTable& table,
                  size_t index, bool is_let_go) {
  const float pointer = ImGui::GetIO().MousePos.x - line.left;
  const auto next = std::ranges::find_if(
      cells.shown, [&](size_t each) { return pointer < (cells.values[each].left + cells.values[each].right) / 2; });
  const bool is_last = next == cells.shown.end();
  const float x =
      line.left + panel.style(4) + (is_last ? cells.values[cells.shown.back()].right : cells.values[*next].left);
  fill(cells.values[index].in(line), ink(panel.style.theme.accent, 0.18F), panel.style(4));
  fill({x, line.top, x + panel.style(3), line.bottom}, ink(panel.style.theme.accent));
  if (is_let_go) table.choice.move(table.table().columns, index, is_last ? std::nullopt : std::optional(*next));
}

void show_heading(const PanelContext& panel, const Area& line, const TableCells& cells, SortedTable& table,
                  const TableOptions& options, int index) {
  const WindowStyle& style = panel.style;
  const std::vector<Column>& columns = table.table().columns;
  const bool is_title = index == SortedTable::kTitles;
  Area cell = (is_title ? cells.title : cells.values[index]).in(line);
  const std::string title = is_title ? options.heading : table.choice.heading_of(columns, index);
  ImGui::PushID(index);
  if (!is_title || !options.whole_bar)
    show_edge(panel, cell, 0.7F * line.width(), table, index, std::string(options.id) + " edge " + title);
  const bool is_text = is_title || columns[index].form == Column::Form::note;
  if (!is_title) cell.left += style(is_text ? 16 : kEdgeWidth);
  cover("heading", cell);
  ImGui::PopID();
  panel.positions.note(std::string(options.id) + " by " + title);
  const bool is_let_go = ImGui::IsItemDeactivated() && ImGui::IsMouseReleased(ImGuiMouseButton_Left);
  const bool is_held = ImGui::IsItemActive() && ImGui::IsMouseDown(ImGuiMouseButton_Left);
  if (!was_dragged(ImGuiMouseButton_Left)) {
    if (is_let_go) table.sort_by(index);
  } else if (!is_title && (is_held || is_let_go)) {
    drag_heading(panel, line, cells, table, static_cast<size_t>(index), is_let_go);
  }
  const bool sorts = index == table.column();
  const std::string text = (!sorts ? "" : table.is_descending() ? "↓ " : "↑ ") + title;
  tooltip(style,
          (width_of(text) > cell.width() ? title + ": " : "") +
              (is_title ? "In the order of the alphabet" : columns[index].meaning),
          is_title ? "click to sort, right-click for columns" : "click to sort, drag to move, right-click to hide");
  draw_text(cell, text, sorts || ImGui::IsItemHovered() ? style.theme.text : style.theme.muted,
            is_text ? Side::left : Side::right);
}

void show_column_list(const PanelContext& panel, SortedTable& table) {
  const std::vector<Column>& columns = table.table().columns;
  if (ImGui::MenuItem("The usual columns, as many as fit")) table.choice = {};
  panel.positions.note("usual columns");
  ImGui::Separator();
  for (const size_t index : table.choice.order_of(columns)) {
    const Column& column = columns[index];
    // The Metrics menu has the optional columns, which would double this list.
    if (column.is_optional && !table.choice.wants(column)) continue;
    const std::string title = column.title == "%" && index != 0 ? columns[index - 1].title + " %" : column.title;
    const bool appears = table.choice.appears(column);
    const char* reason = appears                           ? ""
                         : table.choice.wants(column)      ? "  (no room)"
                         : column.is_empty.value_or(false) ? "  (all zeros)"
                                                           : "";
    ImGui::PushID(static_cast<int>(index));
    if (named_item(panel.style, title + reason, appears)) table.choice.flip(column);
    ImGui::PopID();
    panel.positions.note("column " + title);
  }
}

}  // namespace

TableCells::TableCells(const WindowStyle& style, SortedTable& table, float width, const TableOptions& options) {
  const std::vector<Column>& columns = table.table().columns;
  const bool has_bar = options.whole_bar.has_value();
  std::vector<float> widths;
  for (size_t index = 0; index < columns.size(); ++index) {
    const std::optional<float> chosen = table.choice.width_of(columns[index]);
    widths.push_back(chosen ? std::min(style(*chosen), 0.7F * width) : usual_width(style, table, index));
  }
  const std::optional<float> chosen = table.choice.title_width;
  const float most =
      std::floor(chosen ? std::min(style(*chosen), 0.7F * width) : room_for_titles(style, table, options));
  const float least =
      chosen
          ? most
          : std::min({style(has_bar || options.is_tree ? 260 : 210), (options.is_tree ? 0.55F : 0.4F) * width, most});
  bar.right = has_bar ? std::floor(std::min(style(110), width / 8)) : 0;
  table.choice.fit(columns, static_cast<size_t>(std::max(table.column().value_or(0), 0)), width - bar.right - least,
                   widths);

  const float used = std::accumulate(widths.begin(), widths.end(), bar.right);
  title = has_bar ? Span{used + style(20), width} : Span{0, std::max(std::min(width - used, most), style(40))};
  values.resize(columns.size());
  float left = has_bar ? bar.right : title.right;
  for (const size_t index : table.choice.order_of(columns)) {
    if (widths[index] <= 0) continue;
    values[index] = {left, left + widths[index]};
    left = values[index].right;
    shown.push_back(index);
  }
  if (has_bar || shown.empty()) return;
  if (const Column& last = columns[shown.back()]; last.form == Column::Form::note && !table.choice.width_of(last))
    values[shown.back()].right = std::max(left, width);
}

void show_headings(const PanelContext& panel, const Area& line, const TableCells& cells, SortedTable& table,
                   const TableOptions& options) {
  show_heading(panel, line, cells, table, options, SortedTable::kTitles);
  for (const size_t index : cells.shown) show_heading(panel, line, cells, table, options, static_cast<int>(index));
  if (ImGui::IsWindowHovered() && line.contains(ImGui::GetIO().MousePos) &&
      ImGui::IsMouseReleased(ImGuiMouseButton_Right))
    ImGui::OpenPopup("columns");
  panel.commands.popup_menu(panel.style, "columns", [&] { show_column_list(panel, table); });
}

}  // namespace kymo::viewer
