// The menu that chooses each metric's values and shares.
#include <fmt/core.h>

#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr float kNameWidth = 150;
constexpr float kPartWidth = 130;

struct PartLabel {
  Column::Part part;
  const char* title;
};

void show_switch(const PanelContext& panel, ColumnChoice& choice, const Column& column, const std::string& name) {
  const bool is_share = column.form == Column::Form::share;
  bool shows = choice.appears(column);
  ImGui::PushID(&column);
  if (ImGui::Checkbox(is_share ? "%" : "value", &shows)) choice.flip(column);
  ImGui::PopID();
  panel.positions.note(is_share ? name + " %" : name);
}

void show_metric(const PanelContext& panel, ColumnChoice& choice, NameId metric, const std::vector<Column>& columns,
                 const std::vector<PartLabel>& parts) {
  const WindowStyle& style = panel.style;
  const std::string title = title_of_metric(panel, metric);
  ImGui::PushID(static_cast<int>(metric));
  if (ImGui::InvisibleButton("metric", {style(kNameWidth - 20), ImGui::GetFrameHeight()}))
    choice.flip_metric(metric, columns);
  ImGui::PopID();
  panel.positions.note("metric " + title);
  draw_text(last_item(), title, ImGui::IsItemHovered() ? style.theme.accent : style.theme.text);
  tooltip(style, "Hide or show all of its columns");
  for (size_t index = 0; index < parts.size(); ++index) {
    for (const Column& column : columns) {
      if (column.metric != metric || column.part != parts[index].part) continue;
      ImGui::SameLine(style(kNameWidth + kPartWidth * static_cast<float>(index) +
                            (column.form == Column::Form::share ? 70.0F : 0)));
      show_switch(panel, choice, column, fmt::format("{} {}", parts[index].title, title));
    }
  }
}

}  // namespace

std::string title_of_metric(const PanelContext& panel, NameId metric) {
  const NameId event = panel.models.scope().scope.event;
  if (metric == Metric::kTime && event == 0) return "time";
  return one_line(panel.document.capture->dictionary.text(metric == Metric::kTime ? event : metric));
}

void column_items(const PanelContext& panel, SortedTable& table) {
  const std::vector<Column>& columns = table.table().columns;
  const WindowStyle& style = panel.style;
  const bool has_callers = columns[0].part == Column::Part::attributed;
  const std::vector<PartLabel> parts =
      has_callers ? std::vector<PartLabel>{{Column::Part::attributed, "Attributed"},
                                           {Column::Part::exclusive, "Exclusive"},
                                           {Column::Part::inclusive, "Inclusive"}}
                  : std::vector<PartLabel>{{Column::Part::inclusive, "Inclusive"}, {Column::Part::exclusive, "Self"}};
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {style(4), style(1)});
  ImGui::TextDisabled("Metric");
  for (size_t index = 0; index < parts.size(); ++index) {
    ImGui::SameLine(style(kNameWidth + kPartWidth * static_cast<float>(index)));
    ImGui::TextDisabled("%s", parts[index].title);
  }
  for (const Column& column : columns) {
    if (column.part == parts[0].part && column.form != Column::Form::share)
      show_metric(panel, table.choice, column.metric, columns, parts);
  }
  ImGui::PopStyleVar();
  ImGui::Separator();
  if (ImGui::MenuItem("The usual columns, as many as fit")) table.choice = {};
  if (columns[0].counts_cycles) {
    if (ImGui::MenuItem("Show cycles as time…", nullptr, panel.models.gigahertz != 0))
      panel.dialogs.ask(clock_rate_prompt(panel.models.gigahertz));
    panel.positions.note("cycles as time");
  }
}

}  // namespace kymo::viewer
