// Kymo's own file dialog, and the placeholder that is shown while the desktop's file dialog is open.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Returns true when a file was double-clicked.
bool show_entries(const WindowStyle& style, FileChooser& chooser) {
  std::optional<std::string> folder;
  bool chosen = false;
  ImGui::PushStyleColor(ImGuiCol_ChildBg, ink(style.theme.background));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {style(4), style(4)});
  ImGui::BeginChild("entries", {0, std::min(style(280), ImGui::GetIO().DisplaySize.y / 3)}, true);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  int id = 0;
  for (const FileChooser::Entry& entry : chooser.entries()) {
    Area line;
    const bool clicked = clickable_row(style, id++, style(24), line, entry.name == chooser.typed);
    if (!ImGui::IsItemVisible()) continue;
    if (clicked && entry.is_folder) folder = entry.name;
    if (clicked && !entry.is_folder) chooser.typed = entry.name;
    chosen |=
        entry.name == chooser.typed && ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
    chooser.wants_focus |= clicked;
    draw_text(line, entry.is_folder ? icon::kFolder : icon::kFile,
              entry.is_folder ? style.theme.muted : style.theme.accent);
    line.left += style(22);
    line.right -= draw_text(line, entry.size, style.theme.muted, Side::right) + style(12);
    draw_text(line, entry.shown_name, style.theme.text);
  }
  if (chooser.entries().empty())
    draw_text(next_line(style(60)),
              chooser.reads() ? "Nothing is here" : "No folders or " + chooser.ending() + " files here",
              style.theme.muted, Side::middle);
  ImGui::PopStyleVar();
  ImGui::EndChild();
  ImGui::PopStyleVar();
  ImGui::PopStyleColor();
  if (folder) chooser.enter(*folder);
  return chosen;
}

void wait_for_desktop(const WindowStyle& style, FileChooser& chooser) {
  paragraph("The desktop's file dialog is open.", style.theme.muted);
  if (!chooser.validation_error().empty()) paragraph(chooser.validation_error(), style.theme.warning);
  ImGui::Dummy({0, style(6)});
  if (ImGui::Button("Choose here instead")) chooser.take_back();
  tooltip(style, "Close that dialog, and use Kymo's own");
  ImGui::SameLine();
}

}  // namespace

bool file_dialog(const WindowStyle& style, FileChooser& chooser) {
  if (chooser.is_with_desktop()) {
    wait_for_desktop(style, chooser);
    return false;
  }
  if (ImGui::Button(icon::kUp)) chooser.enter("..");
  tooltip(style, "The folder above");
  ImGui::SameLine();
  draw_text(next_line(ImGui::GetFrameHeight()), chooser.shown_folder(), style.theme.muted);
  bool accepted = show_entries(style, chooser);

  accepted |= focused_field(style, "a name, or a whole path", chooser.typed, chooser.wants_focus);
  paragraph(chooser.validation_error(), style.theme.warning);
  ImGui::Dummy({0, style(2)});
  accepted |= main_button(style, chooser.reads() ? "Open" : chooser.would_replace() ? "Replace" : "Save");
  tooltip(style, "Use this file", "Enter");
  ImGui::SameLine();
  return accepted;
}

}  // namespace kymo::viewer
