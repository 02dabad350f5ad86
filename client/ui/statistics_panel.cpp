#include "client/analysis/units.hpp"
#include "client/timeline/navigation.hpp"
#include "client/timeline/palette.hpp"
#include "client/ui/panels.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

using Column = StatisticsTable::Column;

struct Heading {
  const char* title;
  const char* meaning;
};
constexpr Heading kHeadings[] = {{"Name", "All threads together, over the whole capture"},
                                 {"Count", "Zones of this name"},
                                 {"Inclusive", "Time during which the name is on a stack"},
                                 {"Self", "Time on top of a stack"},
                                 {"Min", "The shortest finished zone"},
                                 {"Mean", "Of the finished zones"},
                                 {"Max", "The longest finished zone; click one to go there"}};
constexpr int kColumns = std::size(kHeadings);

/// A narrow table leaves out the min and the mean, whose cells are then empty.
Area cell_of(const Look& look, const Area& line, int column) {
  const bool is_narrow = line.width() < look(680);
  const bool is_left_out =
      is_narrow && (column == static_cast<int>(Column::min) || column == static_cast<int>(Column::mean));
  const int columns = is_narrow ? kColumns - 2 : kColumns;
  const float width = std::floor(std::min(look(112), line.width() / (static_cast<float>(columns) + 0.5F)));
  const float right = line.right - width * static_cast<float>(std::max(columns - 1 - column, 0));
  return {column == 0 ? line.left : is_left_out ? right : right - width, line.top, right, line.bottom};
}

void show_headings(const Look& look, const Area& line, StatisticsTable& table) {
  for (int index = 0; index < kColumns; ++index) {
    const Area cell = cell_of(look, line, index);
    if (cell.width() <= 0) continue;
    const auto column = static_cast<Column>(index);
    ImGui::SetCursorScreenPos(top_left(cell));
    if (ImGui::InvisibleButton(kHeadings[index].title, size_of(cell))) table.sort_by(column);
    tooltip(look, kHeadings[index].meaning, "click to sort");
    const bool sorts = column == table.column();
    const std::string title = std::string(!sorts ? "" : table.is_descending() ? "↓ " : "↑ ") + kHeadings[index].title;
    draw_text(cell, title, sorts || ImGui::IsItemHovered() ? look.theme.text : look.theme.muted,
              index == 0 ? Side::left : Side::right);
  }
}

void show_row(const Look& look, const NameRow& row, Document& document) {
  Timeline& timeline = document.timeline();
  const bool is_lit = timeline.scene().highlight == row.name;
  Area line;
  const bool clicked = clickable_row(look, static_cast<int>(row.name), look(22), line, is_lit);
  const bool on_max = row.finished != 0 && ImGui::IsItemHovered() &&
                      ImGui::GetIO().MousePos.x >= cell_of(look, line, kColumns - 1).left;
  if (on_max) {
    ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
    tooltip(look, "Go to this zone");
  }
  if (clicked && on_max) go_to_zone(timeline, row.name, row.max);
  if (clicked && !on_max) timeline.highlight(is_lit ? std::nullopt : std::optional(row.name));

  const Name& name = document.capture->dictionary.name(row.name);
  const auto length = [&](Nanos time) { return row.finished != 0 ? format_time(time) : "–"; };
  draw_text(draw_swatch(look, cell_of(look, line, 0), color_of_name(document.capture->dictionary, row.name)),
            one_line(name.text), look.theme.text);
  int column = 1;
  for (const std::string& text : {format_count(row.count()), format_time(row.inclusive), format_time(row.self),
                                  length(row.min), length(mean_of(row)), length(row.max)}) {
    draw_text(cell_of(look, line, column), text, column == kColumns - 1 ? look.theme.accent : look.theme.text,
              Side::right);
    ++column;
  }
}

}  // namespace

void statistics_panel(const Look& look, Document& document) {
  StatisticsTable& table = document.statistics;
  if (table.rows().empty()) {
    ImGui::Indent(look(9));
    return paragraph(!table.is_ready()
                         ? "Counting…"
                         : "There are no zones. Put KYMO_ZONE(\"name\") in the scopes that you want to time.",
                     look.theme.muted);
  }
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  const Area line = next_line(look(24));
  show_headings(look,
                {line.left + look(8), line.top, line.right - look(8) - ImGui::GetStyle().ScrollbarSize, line.bottom},
                table);
  ImGui::BeginChild("rows", {0, 0}, false, ImGuiWindowFlags_AlwaysVerticalScrollbar);
  ImGui::PopStyleVar();
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(table.rows().size()), look(22));
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  while (clipper.Step()) {
    for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index)
      show_row(look, table.rows()[index], document);
  }
  ImGui::PopStyleVar();
  ImGui::EndChild();
}

}  // namespace kymo
