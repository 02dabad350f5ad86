// Puts the open dialog in its frame, and hands it the parts of the workspace that it needs.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/app/screen.hpp"
#include "client/viewer/app/workspace.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void ask_about_unsaved(const Look& look, Workspace& workspace) {
  const Document& document = *workspace.document();
  paragraph((document.has_new_symbols        ? "The new symbols of "
             : document.has_unsaved_events() ? "The recorded events of "
                                             : "The marks, views or inspectors of ") +
                document.title() + " are not in any file.",
            look.theme.text);
  if (document.owns_running_program())
    paragraph("The program was launched from here, and will be ended.", look.theme.muted);
  ImGui::Dummy({0, look(6)});
  if (main_button(look, "Save")) workspace.switcher.answer(DocumentSwitcher::Answer::save);
  tooltip(look, "Save it first", "Enter");
  ImGui::SameLine();
  if (ImGui::Button("Discard")) workspace.switcher.answer(DocumentSwitcher::Answer::discard);
  tooltip(look, "Lose the data", "Ctrl+D");
  ImGui::SameLine();
}

void show_losses(const Look& look, const Exported& exported) {
  paragraph(exported.path + " is written. It differs from the capture:", look.theme.text);
  for (const std::string& loss : exported.losses) paragraph("•  " + loss, look.theme.muted);
  ImGui::Dummy({0, look(6)});
}

void show_help(const Look& look) {
  ImGui::BeginChild("mouse", {look(330), std::min(look(620), ImGui::GetIO().DisplaySize.y - look(150))});
  heading(look, "Mouse");
  facts(look, {{"Zoom at the pointer", "wheel"},
               {"Pan", "drag"},
               {"Scroll the tracks", "Shift+wheel"},
               {"Move the caret", "drag the ruler"},
               {"Set both markers", "Shift+drag"},
               {"Add a bookmark", "double-click the ruler"},
               {"Commands for a place", "right-click"},
               {"Select", "click"},
               {"Zoom to a zone or frame", "double-click"},
               {"Collapse a track", "click its name"},
               {"Highlight a name", "click it in a panel"}});
  ImGui::Spacing();
  heading(look, "Marks");
  facts(look, {{"Unfinished zone", "striped end"},
               {"Many small zones", "as solid as they are busy"},
               {"Heat strip", "yellow to red by its share"},
               {"Band over a thread", "running green, preempted orange"},
               {"Context switch", "red line"},
               {"Interrupt", "yellow line"},
               {"Arrows", "flow plain, lock amber, wake-up blue"},
               {"Suspended task", "lighter"},
               {"Match", "amber, while the rest fade"},
               {"Slow frame", "amber, over the budget line"},
               {"Profiler overhead", "grey band over a thread"},
               {"Repaired mistake", "red flag"},
               {"Lost events", "red stripes"}});
  const float height = ImGui::GetWindowHeight();
  ImGui::EndChild();
  ImGui::SameLine(0, look(36));
  ImGui::BeginChild("keys", {0, height});
  heading(look, "Keys");
  for (const Action& action : actions()) {
    if (!action.keys.empty()) facts(look, {{std::string(action.menu) + ": " + action.title, action.keys_text}});
  }
  ImGui::EndChild();
}

/// Shows `body` under a title and above the button that leaves, for as long as `is_wanted`.
void dialog(const Look& look, Workspace& workspace, const char* title, bool is_wanted, float width, const char* leave,
            const std::function<void()>& body, const char* shown_title = nullptr) {
  if (is_wanted && !ImGui::IsPopupOpen(title)) ImGui::OpenPopup(title);
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({display.x / 2, display.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({std::min(look(width), display.x), 0});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {look(20), look(16)});
  const bool is_open = ImGui::BeginPopupModal(title, nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar();
  if (!is_open) return;
  if (is_wanted) {
    {
      const WithFont font(look.fonts.strong);
      draw_text(next_line(look(24)), shown_title != nullptr ? shown_title : title, look.theme.text);
    }
    body();
    if (ImGui::Button(leave)) workspace.cancel();
    tooltip(look, leave, "Esc");
  } else {
    ImGui::CloseCurrentPopup();
  }
  ImGui::EndPopup();
}

}  // namespace

void show_dialogs(const Look& look, Workspace& workspace, ControlPositions& positions) {
  CommandWidgets commands(workspace);
  dialog(look, workspace, "Save first?", workspace.dialogs.is<UnsavedQuestion>(), 460, "Cancel",
         [&] { ask_about_unsaved(look, workspace); });
  dialog(
      look, workspace, "file", workspace.dialogs.is<FileChooser>(), 620, "Cancel",
      [&] {
        if (file_dialog(look, *workspace.dialogs.get<FileChooser>())) workspace.accept_file();
      },
      workspace.dialogs.is<FileChooser>() ? workspace.dialogs.get<FileChooser>()->title() : "");
  dialog(look, workspace, "Print the view", workspace.dialogs.is<PrintDialog>(), 500, "Cancel",
         [&] { print_dialog(look, workspace.dialogs, workspace.printer, positions); });
  dialog(look, workspace, "Launch a program", workspace.dialogs.is<LaunchDialog>(), 620, "Cancel",
         [&] { launch_dialog(look, workspace.dialogs, workspace.switcher, positions); });
  dialog(look, workspace, "Inspectors", workspace.dialogs.is<InspectorDialog>(), 700, "Cancel",
         [&] { inspector_dialog(look, *workspace.document(), workspace.preferences, workspace.dialogs, positions); });
  dialog(look, workspace, "Export", workspace.dialogs.is<ExportDialog>(), 640, "Cancel",
         [&] { export_dialog(look, *workspace.document(), workspace.dialogs, workspace.exporter, positions); });
  dialog(look, workspace, "Exported", workspace.dialogs.is<Exported>(), 560, "Close",
         [&] { show_losses(look, *workspace.dialogs.get<Exported>()); });
  dialog(look, workspace, "Mouse and keys", workspace.dialogs.is<HelpDialog>(), 800, "Close", [&] { show_help(look); });
  dialog(look, workspace, "Find a command", workspace.dialogs.is<CommandPalette>(), 520, "Cancel",
         [&] { palette_dialog(look, workspace.dialogs, commands); });
  dialog(
      look, workspace, "prompt", workspace.dialogs.is<Prompt>(), 420, "Cancel",
      [&] { prompt_dialog(look, workspace.dialogs, workspace.document(), positions); },
      workspace.dialogs.is<Prompt>() ? workspace.dialogs.get<Prompt>()->title : "");
  const std::optional<JobProgress> progress = workspace.progress();
  dialog(look, workspace, "One moment", progress.has_value(), 380, "Cancel", [&] {
    paragraph(progress->title, look.theme.muted);
    ImGui::ProgressBar(static_cast<float>(progress->done), {-1, look(6)}, "");
  });
}

}  // namespace kymo::viewer
