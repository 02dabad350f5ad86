// The Parameters panel: a control for each value that the program has registered.
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Returns the value that the user has chosen, if any.
std::optional<int64_t> show_parameter_control(const WindowStyle& style, const ParameterRow& row) {
  if (row.kind == ParameterRow::Kind::trigger)
    return ImGui::Button("Trigger") ? std::optional(row.value + 1) : std::nullopt;
  if (row.kind == ParameterRow::Kind::on_off) {
    bool is_on = row.value != 0;
    return ImGui::Checkbox("##value", &is_on) ? std::optional<int64_t>(is_on ? 1 : 0) : std::nullopt;
  }
  // Dear ImGui keeps the typed text, and gives its value again when the field is left.
  int64_t value = row.value;
  ImGui::SetNextItemWidth(style(140));
  ImGui::InputScalar("##value", ImGuiDataType_S64, &value, nullptr, nullptr, nullptr,
                     ImGuiInputTextFlags_AutoSelectAll);
  return ImGui::IsItemDeactivatedAfterEdit() && value != row.value ? std::optional(value) : std::nullopt;
}

/// In place of the control, once the value can no longer be changed.
std::string last_value_of(const ParameterRow& row) {
  if (row.kind == ParameterRow::Kind::trigger) return "trigger";
  if (row.kind == ParameterRow::Kind::on_off) return row.value != 0 ? "on" : "off";
  return std::to_string(row.value);
}

}  // namespace

void parameters_panel(const PanelContext& panel, const Area& area) {
  const std::vector<ParameterRow>& rows = panel.models.parameters.rows;
  if (rows.empty())
    return show_remark(panel, area,
                       "There are no parameters. A program registers one by reading it with kymo_parameter, and you "
                       "can then change it here.");
  const WindowStyle& style = panel.style;
  begin_panel(style, "parameters", area, {style(10), style(8)});
  const float names = std::min(style(280), area.width() / 2);
  for (const ParameterRow& row : rows) {
    const bool can_change = row.is_live && panel.document.is_recording();
    ImGui::PushID(static_cast<int>(&row - rows.data()));
    ImGui::Dummy({names, ImGui::GetFrameHeight()});
    Area line = last_item();
    draw_text(line, row.title, style.theme.text);
    ImGui::SameLine();
    if (!can_change) {
      ImGui::Dummy({style(140), ImGui::GetFrameHeight()});
      draw_text(last_item(), last_value_of(row), style.theme.text, Side::right);
    } else if (const std::optional<int64_t> value = show_parameter_control(style, row)) {
      panel.document.set_parameter(row, *value);
    }
    panel.positions.note("parameter:" + row.name);
    tooltip(style, can_change ? "Change it in the running program. It shows here once the program has read it"
                              : "Its last value; only a running program's can be changed");
    line = {line.right + style(164), line.top, area.right, line.bottom};
    draw_text(line, row.history, style.theme.muted);
    ImGui::PopID();
  }
  ImGui::EndChild();
}

}  // namespace kymo::viewer
