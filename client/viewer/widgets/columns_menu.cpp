// The menu that chooses each metric's values and shares.
#include <fmt/core.h>

#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo {
namespace {

constexpr float kNameWidth = 150;
constexpr float kPartWidth = 130;

struct PartLook {
  Column::Part part;
  const char* title;
};

void show_switch(const Desk& desk, ColumnChoice& choice, const Column& column, const std::string& name) {
  const bool is_share = column.form == Column::Form::share;
  bool shows = choice.appears(column);
  ImGui::PushID(&column);
  if (ImGui::Checkbox(is_share ? "%" : "value", &shows)) choice.flip(column);
  ImGui::PopID();
  desk.landmarks.note(is_share ? name + " %" : name);
}

void show_metric(const Desk& desk, ColumnChoice& choice, NameId metric, const std::vector<Column>& columns,
                 const std::vector<PartLook>& parts) {
  const Look& look = desk.look;
  const std::string title = title_of_metric(desk, metric);
  ImGui::PushID(static_cast<int>(metric));
  if (ImGui::InvisibleButton("metric", {look(kNameWidth - 20), ImGui::GetFrameHeight()}))
    choice.flip_metric(metric, columns);
  ImGui::PopID();
  desk.landmarks.note("metric " + title);
  draw_text(last_item(), title, ImGui::IsItemHovered() ? look.theme.accent : look.theme.text);
  tooltip(look, "Hide or show all of its columns");
  for (size_t place = 0; place < parts.size(); ++place) {
    for (const Column& column : columns) {
      if (column.metric != metric || column.part != parts[place].part) continue;
      ImGui::SameLine(
          look(kNameWidth + kPartWidth * static_cast<float>(place) + (column.form == Column::Form::share ? 70.0F : 0)));
      show_switch(desk, choice, column, fmt::format("{} {}", parts[place].title, title));
    }
  }
}

}  // namespace

std::string title_of_metric(const Desk& desk, NameId metric) {
  const NameId event = desk.inquiry.scope().scope.event;
  if (metric == Metric::kTime && event == 0) return "time";
  return one_line(desk.document.capture->dictionary.text(metric == Metric::kTime ? event : metric));
}

void column_items(const Desk& desk, SortedTable& table) {
  const std::vector<Column>& columns = table.table().columns;
  const Look& look = desk.look;
  const bool has_callers = columns[0].part == Column::Part::attributed;
  const std::vector<PartLook> parts =
      has_callers ? std::vector<PartLook>{{Column::Part::attributed, "Attributed"},
                                          {Column::Part::exclusive, "Exclusive"},
                                          {Column::Part::inclusive, "Inclusive"}}
                  : std::vector<PartLook>{{Column::Part::inclusive, "Inclusive"}, {Column::Part::exclusive, "Self"}};
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {look(4), look(1)});
  ImGui::TextDisabled("Metric");
  for (size_t place = 0; place < parts.size(); ++place) {
    ImGui::SameLine(look(kNameWidth + kPartWidth * static_cast<float>(place)));
    ImGui::TextDisabled("%s", parts[place].title);
  }
  for (const Column& column : columns) {
    if (column.part == parts[0].part && column.form != Column::Form::share)
      show_metric(desk, table.choice, column.metric, columns, parts);
  }
  ImGui::PopStyleVar();
  ImGui::Separator();
  if (ImGui::MenuItem("The usual columns, as many as fit")) table.choice = {};
  if (columns[0].counts_cycles) {
    if (ImGui::MenuItem("Show cycles as time…", nullptr, desk.inquiry.gigahertz != 0))
      desk.workspace.prompt = clock_rate_prompt(desk.inquiry.gigahertz);
    desk.landmarks.note("cycles as time");
  }
}

}  // namespace kymo
