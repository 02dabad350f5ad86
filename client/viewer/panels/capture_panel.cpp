// The Capture panel: totals, warnings, notes and processes.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void capture_panel(const Look& look, const Document& document) {
  ImGui::Indent(look(8));
  ImGui::BeginChild("totals", {look(320), 0});
  facts(look, facts_of(document.summary()));
  ImGui::EndChild();
  ImGui::SameLine(0, look(40));
  ImGui::BeginChild("warnings");
  for (const std::string& warning : document.summary().warnings) {
    paragraph(std::string(icon::kWarning) + "  " + warning, look.theme.warning);
  }
  if (document.summary().warnings.empty()) paragraph("Nothing was lost or repaired.", look.theme.muted);
  for (const std::string& note : document.summary().notes) paragraph(note, look.theme.muted);
  for (const ProgramPart& process : document.parts()) {
    const Area line = next_line();
    if (ImGui::IsItemVisible()) draw_text(line, describe(process), look.theme.text);
  }
  ImGui::EndChild();
  ImGui::Unindent(look(8));
}

}  // namespace kymo::viewer
