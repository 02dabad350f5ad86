// The export dialog: chooses a format, and the part of the capture to export.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void export_dialog(const WindowStyle& style, const Document& document, Dialogs& dialogs, Exporter& exporter,
                   ControlPositions& positions) {
  ExportForm& form = dialogs.export_form;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  int id = 0;
  for (const ExportFormat& format : export_formats()) {
    Area line;
    if (clickable_row(style, id++, style(24), line, form.format == &format)) form.format = &format;
    positions.note(format.title);
    draw_text(line, format.title, style.theme.text);
    line.left += style(130);
    draw_text(line, std::string(".") + format.name, style.theme.muted);
    line.left += style(66);
    draw_text(line, format.purpose, style.theme.muted);
  }
  ImGui::PopStyleVar();
  ImGui::Dummy({0, style(6)});

  constexpr std::pair<const char*, const char*> kParts[] = {
      {"The whole capture", ""},
      {"The time in view", ""},
      {"Between the markers", "set them first: Shift-drag over the timeline"},
      {"The panels' scope", "choose a range or threads over the statistics first"}};
  for (size_t index = 0; index < std::size(kParts); ++index) {
    const auto part = static_cast<ExportForm::Part>(index);
    const std::string& title = form.titles[index];
    ImGui::BeginDisabled(title.empty());
    if (ImGui::RadioButton(kParts[index].first, form.part == part)) form.part = part;
    ImGui::EndDisabled();
    positions.note(kParts[index].first);
    ImGui::SameLine(style(224));
    draw_text(next_line(ImGui::GetFrameHeight()), title.empty() ? kParts[index].second : title, style.theme.muted);
  }
  paragraph("For a table as CSV, right-click one of its rows.", style.theme.muted);

  const std::string unavailable_reason = form.unavailable_reason(document);
  if (!unavailable_reason.empty()) paragraph(unavailable_reason, style.theme.danger);
  ImGui::Dummy({0, style(2)});
  ImGui::BeginDisabled(!unavailable_reason.empty());
  if (main_button(style, "Export…")) exporter.accept_export();
  ImGui::EndDisabled();
  tooltip(style, "Choose where it goes", "Enter");
  ImGui::SameLine();
}

}  // namespace kymo::viewer
