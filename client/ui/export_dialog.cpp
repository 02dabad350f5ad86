#include "client/ui/panels.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {

void export_dialog(const Look& look, Workspace& workspace, Landmarks& landmarks) {
  ExportForm& form = workspace.export_form;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  int id = 0;
  for (const ExportFormat& format : export_formats()) {
    Area line;
    if (clickable_row(look, id++, look(24), line, form.format == &format)) form.format = &format;
    landmarks.note(format.title);
    draw_text(line, format.title, look.theme.text);
    line.left += look(130);
    draw_text(line, std::string(".") + format.name, look.theme.muted);
    line.left += look(66);
    draw_text(line, format.purpose, look.theme.muted);
  }
  ImGui::PopStyleVar();
  ImGui::Dummy({0, look(6)});

  if (ImGui::RadioButton("The whole capture", !form.is_of_scope)) form.is_of_scope = false;
  landmarks.note("The whole capture");
  ImGui::BeginDisabled(!form.has_scope);
  if (ImGui::RadioButton("The panels' scope", form.is_of_scope)) form.is_of_scope = true;
  ImGui::EndDisabled();
  ImGui::SameLine();
  draw_text(next_line(ImGui::GetFrameHeight()),
            form.has_scope ? form.scope_title : "choose a range or threads over the statistics first",
            look.theme.muted);
  paragraph("For a table as CSV, right-click one of its rows.", look.theme.muted);

  const std::string obstacle = form.obstacle(*workspace.document());
  if (!obstacle.empty()) paragraph(obstacle, look.theme.danger);
  ImGui::Dummy({0, look(2)});
  ImGui::BeginDisabled(!obstacle.empty());
  if (main_button(look, "Export…")) workspace.accept_export();
  ImGui::EndDisabled();
  tooltip(look, "Choose where it goes", "Enter");
  ImGui::SameLine();
}

}  // namespace kymo
