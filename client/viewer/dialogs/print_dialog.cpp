// The print dialog: chooses the format, size, scale and pages.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void print_dialog(const WindowStyle& style, Dialogs& dialogs, ViewPrinter& printer, ControlPositions& positions) {
  PrintForm& form = dialogs.print_form;
  field_label(style, "Format");
  for (const auto& [title, ending, meaning] : {std::tuple{"PNG", ".png", "Pixels"},
                                               {"SVG", ".svg", "A vector picture, with a file for each page"},
                                               {"PDF", ".pdf", "A vector document"}}) {
    if (flat_button(style, title, form.ending == ending)) form.ending = ending;
    positions.note(title);
    tooltip(style, meaning);
    ImGui::SameLine(0, style(2));
  }
  ImGui::NewLine();

  const auto field = [&](const char* title, std::string& text, const Status& status, const char* meaning) {
    field_label(style, title);
    text_field(style, title, "", text, style(130), !status.ok());
    positions.note(title);
    ImGui::SameLine();
    draw_text(next_line(ImGui::GetFrameHeight()), meaning, style.theme.muted);
  };
  field("Size", form.size, form.read_size(), "width x height, in pixels");
  field("Scale", form.scale, form.read_scale(), "of text and rows");
  field("Pages", form.pages, form.read_pages(), "that share the time in view");
  field_label(style, "");
  ImGui::Checkbox("All tracks, on further pages if need be", &form.print_options.has_all_tracks);
  field_label(style, "");
  ImGui::Checkbox("Light theme", &form.print_options.is_light);

  const Status status = form.read();
  paragraph(status.error().message, style.theme.danger);
  ImGui::Dummy({0, style(2)});
  ImGui::BeginDisabled(!status.ok());
  if (main_button(style, "Print to a file…")) printer.accept_print();
  ImGui::EndDisabled();
  tooltip(style, "Choose where it goes", "Enter");
  ImGui::SameLine();
  ImGui::BeginDisabled(!status.ok() || !form.printer);
  if (ImGui::Button("Print on paper…")) printer.accept_printer();
  ImGui::EndDisabled();
  positions.note("paper");
  tooltip(style, form.printer ? "As PDF, through the desktop's dialog for printing"
                              : "There is no desktop to ask for a printer. Print to a PDF file, and give that to lp");
  ImGui::SameLine();
}

}  // namespace kymo::viewer
