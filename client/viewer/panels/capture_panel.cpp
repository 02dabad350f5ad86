// The Capture panel: totals, warnings, notes and processes.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void capture_panel(const WindowStyle& style, const Document& document) {
  ImGui::Indent(style(8));
  ImGui::BeginChild("totals", {style(320), 0});
  facts(style, facts_of(document.summary()));
  ImGui::EndChild();
  ImGui::SameLine(0, style(40));
  ImGui::BeginChild("warnings");
  for (const std::string& warning : document.summary().warnings) {
    paragraph(std::string(icon::kWarning) + "  " + warning, style.theme.warning);
  }
  if (document.summary().warnings.empty()) paragraph("Nothing was lost or repaired.", style.theme.muted);
  for (const std::string& note : document.summary().notes) paragraph(note, style.theme.muted);
  if (!document.machines_line().empty()) paragraph(document.machines_line(), style.theme.text);
  for (const ProgramPart& process : document.parts()) {
    const Area line = next_line();
    if (ImGui::IsItemVisible()) draw_text(line, describe(process), style.theme.text);
  }
  ImGui::EndChild();
  ImGui::Unindent(style(8));
}

}  // namespace kymo::viewer
