// The export dialog: chooses a format, and the part of the capture to export.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void export_dialog(const Look& look, const Document& document, Dialogs& dialogs, Exporter& exporter,
                   ControlPositions& positions) {
  ExportForm& form = dialogs.export_form;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  int id = 0;
  for (const ExportFormat& format : export_formats()) {
    Area line;
    if (clickable_row(look, id++, look(24), line, form.format == &format)) form.format = &format;
    positions.note(format.title);
    draw_text(line, format.title, look.theme.text);
    line.left += look(130);
    draw_text(line, std::string(".") + format.name, look.theme.muted);
    line.left += look(66);
    draw_text(line, format.purpose, look.theme.muted);
  }
  ImGui::PopStyleVar();
  ImGui::Dummy({0, look(6)});

  constexpr std::pair<const char*, const char*> kParts[] = {
      {"The whole capture", ""},
      {"The time in view", ""},
      {"Between the markers", "set them first: Shift-drag over the timeline"},
      {"The panels' scope", "choose a range or threads over the statistics first"}};
  for (size_t place = 0; place < std::size(kParts); ++place) {
    const auto part = static_cast<ExportForm::Part>(place);
    const std::string& title = form.titles[place];
    ImGui::BeginDisabled(title.empty());
    if (ImGui::RadioButton(kParts[place].first, form.part == part)) form.part = part;
    ImGui::EndDisabled();
    positions.note(kParts[place].first);
    ImGui::SameLine(look(224));
    draw_text(next_line(ImGui::GetFrameHeight()), title.empty() ? kParts[place].second : title, look.theme.muted);
  }
  paragraph("For a table as CSV, right-click one of its rows.", look.theme.muted);

  const std::string obstacle = form.obstacle(document);
  if (!obstacle.empty()) paragraph(obstacle, look.theme.danger);
  ImGui::Dummy({0, look(2)});
  ImGui::BeginDisabled(!obstacle.empty());
  if (main_button(look, "Export…")) exporter.accept_export();
  ImGui::EndDisabled();
  tooltip(look, "Choose where it goes", "Enter");
  ImGui::SameLine();
}

}  // namespace kymo::viewer
