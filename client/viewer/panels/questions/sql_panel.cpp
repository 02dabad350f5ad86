// The SQL panel: the editor and its buttons, the result, and beside them the schema.
#include <imgui.h>
#include <imgui_stdlib.h>

#include "client/capture/model/text.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/shaped_text.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Choosing a query only puts it into the editor.
void queries_menu(const PanelContext& panel, const char* title, const char* meaning,
                  const std::vector<std::string>& queries) {
  if (queries.empty()) return;
  menu_button(panel, title, title, false, meaning, [&] {
    long_list(panel.style, "queries", 520, queries.size(), [&](uint32_t index) {
      if (!named_item(panel.style, one_line(queries[index]), queries[index] == panel.models.sql.text)) return;
      panel.models.sql.text = queries[index];
      panel.window_state.closes_menu = true;
    });
  });
}

void sql_buttons(const PanelContext& panel) {
  SqlModel& sql = panel.models.sql;
  Timeline& timeline = panel.document.timeline();
  const auto button = [&](const char* label, const char* meaning, bool is_on = false, const char* keys = "") {
    wrap_for(panel.style, width_of(label) + 2 * ImGui::GetStyle().FramePadding.x);
    const bool is_clicked = flat_button(panel.style, label, is_on);
    panel.positions.note(std::string("sql ") + label);
    tooltip(panel.style, meaning, keys);
    ImGui::SameLine(0, panel.style(4));
    return is_clicked;
  };
  if (button("Run", "Run the query on the scope", true, "Ctrl+Enter")) sql.run();
  menu_button(panel, "Examples", "Examples", false, "Queries to start from", [&] {
    for (const SqlExample& example : sql_examples()) {
      if (named_item(panel.style, example.title, false)) sql.text = example.query, sql.run();
      panel.positions.note(example.title);
    }
  });
  queries_menu(panel, "History", "The queries that you have run", sql.history());
  const std::vector<std::string>& saved = timeline.marks().now().queries;
  queries_menu(panel, "Saved", "The queries that are saved with the capture", saved);
  const bool is_saved = std::ranges::count(saved, sql.text) != 0;
  if (!sql.text.empty() && button(is_saved ? "Forget" : "Keep", "Whether the query is saved with the capture"))
    timeline.marks().flip_query(sql.text);
  sql.shows_schema ^= button("Schema", "The tables, their columns and the functions", sql.shows_schema);
  if (!sql.result().rows.empty()) {
    if (button("Copy", "Copy the result as text")) panel.clipboard.copy(sql.result().as_text());
    if (button("Add track", "Show the rows in the timeline")) sql.add_track(timeline);
  }
  if (!sql.tracks().empty() && button("Remove tracks", "Remove the tracks of queries")) sql.remove_tracks();
  ImGui::NewLine();
}

void sql_editor(const PanelContext& panel, const Area& area) {
  SqlModel& sql = panel.models.sql;
  const WithFont font(panel.style.fonts.code);
  ImGui::SetCursorScreenPos(top_left(area));
  ImGui::PushStyleColor(ImGuiCol_FrameBg, ink(panel.style.theme.raised));
  // In a field of several lines, Ctrl+Enter is what ends the input.
  if (ImGui::InputTextMultiline("##query", &sql.text, size_of(area), ImGuiInputTextFlags_EnterReturnsTrue)) sql.run();
  ImGui::PopStyleColor();
  panel.positions.note("query");
  ShapedText::present().note_typed(sql.text);
}

void sql_schema(const PanelContext& panel, const Area& area) {
  const WindowStyle& style = panel.style;
  ImGui::SetCursorScreenPos(top_left(area));
  ImGui::BeginChild("schema", size_of(area));
  const auto entry = [&](const char* name, const char* meaning) {
    draw_text(next_line(), name, style.theme.text);
    tooltip(style, meaning);
  };
  for (const SqlTable& table : sql_tables()) {
    const bool is_open = ImGui::TreeNode(table.signature().c_str());
    tooltip(style, table.meaning);
    if (!is_open) continue;
    for (const SqlColumn& column : table.columns) entry(column.name, column.meaning);
    ImGui::TreePop();
  }
  if (ImGui::TreeNode("Functions")) {
    for (const SqlFunction& function : sql_functions()) entry(function.signature, function.meaning);
    ImGui::TreePop();
  }
  ImGui::EndChild();
}

void sql_row(const PanelContext& panel, size_t index) {
  SqlModel& sql = panel.models.sql;
  const SqlResult& result = sql.result();
  ImGui::TableNextRow();
  for (size_t column = 0; column < result.columns.size(); ++column) {
    ImGui::TableNextColumn();
    if (column == 0 && result.rows[index].time) {
      const ImVec2 start = ImGui::GetCursorScreenPos();
      ImGui::PushID(static_cast<int>(index));
      if (ImGui::Selectable("##row", sql.chosen_row() == index, ImGuiSelectableFlags_SpanAllColumns))
        sql.go_to(index, panel.document.timeline());
      ImGui::PopID();
      if (index == 0) panel.positions.note("first result");
      ImGui::SetCursorScreenPos(start);
    }
    draw_text(next_line(), result.rows[index].cells[column], panel.style.theme.text,
              result.columns[column].has_text ? Side::left : Side::right);
  }
}

void sql_grid(const PanelContext& panel, const Area& area) {
  const SqlResult& result = panel.models.sql.result();
  if (result.columns.empty() || area.height() < 1) return;
  const WithFont font(panel.style.fonts.code);
  ImGui::SetCursorScreenPos(top_left(area));
  constexpr ImGuiTableFlags kFlags = ImGuiTableFlags_ScrollX | ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg |
                                     ImGuiTableFlags_PadOuterX | ImGuiTableFlags_NoSavedSettings;
  if (!ImGui::BeginTable("result", static_cast<int>(result.columns.size()), kFlags, size_of(area))) return;
  ImGui::TableSetupScrollFreeze(0, 1);
  for (const SqlResult::Heading& column : result.columns)
    ImGui::TableSetupColumn(nullptr, ImGuiTableColumnFlags_WidthFixed,
                            width_of("0") * static_cast<float>(column.letters + 1));
  for (const SqlResult::Heading& column : result.columns) {
    ImGui::TableNextColumn();
    draw_text(next_line(), column.title, panel.style.theme.muted, column.has_text ? Side::left : Side::right);
  }
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(result.rows.size()));
  while (clipper.Step()) {
    for (int row = clipper.DisplayStart; row < clipper.DisplayEnd; ++row) sql_row(panel, static_cast<size_t>(row));
  }
  ImGui::EndTable();
}

}  // namespace

void sql_panel(const PanelContext& panel, Area area) {
  const WindowStyle& style = panel.style;
  const SqlModel& sql = panel.models.sql;
  ImGui::SetCursorScreenPos(top_left(area));
  sql_buttons(panel);
  area.top = last_item().bottom + style(4);
  if (area.height() < style(20) || area.width() < style(100)) return;
  if (sql.shows_schema) sql_schema(panel, split_off(panel, area, std::min(style(250), area.width() / 2)));
  // The editor is beside the result in a wide panel, and otherwise above it.
  Area editor = area;
  if (area.width() > style(500) && area.width() > 2.5F * area.height()) {
    area = split_off(panel, editor, area.width() * 0.56F);
  } else {
    area.top = editor.bottom = editor.top + std::min(style(110), area.height() * 0.4F);
  }
  sql_editor(panel, editor);
  ImGui::SetCursorScreenPos({area.left + style(6), area.top + style(2)});
  paragraph(sql.status().empty() ? "Type a query, or choose one of the examples." : sql.status().c_str(),
            sql.has_failed() ? style.theme.danger : style.theme.muted, std::max(area.width() - style(12), 1.0F));
  area.top = last_item().bottom + style(2);
  sql_grid(panel, area);
}

}  // namespace kymo::viewer
