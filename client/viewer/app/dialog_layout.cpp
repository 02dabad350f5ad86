// Puts the open dialog in its frame, and hands it the parts of the workspace that it needs.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/app/screen.hpp"
#include "client/viewer/app/workspace.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void ask_about_unsaved(const WindowStyle& style, Workspace& workspace) {
  const Document& document = *workspace.document();
  paragraph((document.has_new_symbols        ? "The new symbols of "
             : document.has_unsaved_events() ? "The recorded events of "
                                             : "The marks, views or inspectors of ") +
                document.title() + " are not in any file.",
            style.theme.text);
  if (document.owns_running_program())
    paragraph("The program was launched from here, and will be ended.", style.theme.muted);
  ImGui::Dummy({0, style(6)});
  if (main_button(style, "Save")) workspace.switcher.answer(DocumentSwitcher::Answer::save);
  tooltip(style, "Save it first", "Enter");
  ImGui::SameLine();
  if (ImGui::Button("Discard")) workspace.switcher.answer(DocumentSwitcher::Answer::discard);
  tooltip(style, "Lose the data", "Ctrl+D");
  ImGui::SameLine();
}

void show_losses(const WindowStyle& style, const Exported& exported) {
  paragraph(exported.path + " is written. It differs from the capture:", style.theme.text);
  for (const std::string& loss : exported.losses) paragraph("•  " + loss, style.theme.muted);
  ImGui::Dummy({0, style(6)});
}

void show_help(const WindowStyle& style) {
  ImGui::BeginChild("mouse", {style(330), std::min(style(620), ImGui::GetIO().DisplaySize.y - style(150))});
  heading(style, "Mouse");
  facts(style, {{"Zoom at the pointer", "wheel"},
                {"Pan", "drag"},
                {"Scroll the tracks", "Shift+wheel"},
                {"Move the caret", "drag the ruler"},
                {"Set both markers", "Shift+drag"},
                {"Add a bookmark", "double-click the ruler"},
                {"Commands for a place", "right-click"},
                {"Select", "click"},
                {"Zoom to a zone or frame", "double-click"},
                {"Collapse a track", "click its name"},
                {"Move a panel", "drag its tab"},
                {"Highlight a name", "click it in a panel"}});
  ImGui::Spacing();
  heading(style, "Marks");
  facts(style, {{"Unfinished zone", "striped end"},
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
  ImGui::SameLine(0, style(36));
  ImGui::BeginChild("keys", {0, height});
  heading(style, "Keys");
  for (const Action& action : actions()) {
    if (!action.keys.empty()) facts(style, {{std::string(action.menu) + ": " + action.title, action.keys_text}});
  }
  ImGui::EndChild();
}

/// Shows `body` under a title and above the button that leaves, for as long as `is_wanted`.
void show_dialog(const WindowStyle& style, Workspace& workspace, const char* title, bool is_wanted, float width,
                 const char* leave, const std::function<void()>& body, const char* shown_title) {
  if (is_wanted && !ImGui::IsPopupOpen(title)) ImGui::OpenPopup(title);
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({display.x / 2, display.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({std::min(style(width), display.x), 0});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {style(20), style(16)});
  const bool is_open = ImGui::BeginPopupModal(title, nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar();
  if (!is_open) return;
  if (is_wanted) {
    {
      const WithFont font(style.fonts.strong);
      draw_text(next_line(style(24)), shown_title != nullptr ? shown_title : title, style.theme.text);
    }
    body();
    if (ImGui::Button(leave)) workspace.cancel();
    tooltip(style, leave, "Esc");
  } else {
    ImGui::CloseCurrentPopup();
  }
  ImGui::EndPopup();
}

}  // namespace

void show_dialogs(const WindowStyle& style, Workspace& workspace, ControlPositions& positions, bool is_here) {
  CommandWidgets commands(workspace);
  const auto dialog = [&](const char* title, bool is_wanted, float width, const char* leave,
                          const std::function<void()>& body, const char* shown_title = nullptr) {
    show_dialog(style, workspace, title, is_wanted && is_here, width, leave, body, shown_title);
  };
  dialog("Save first?", workspace.dialogs.is<UnsavedQuestion>(), 460, "Cancel",
         [&] { ask_about_unsaved(style, workspace); });
  dialog(
      "file", workspace.dialogs.is<FileChooser>(), 620, "Cancel",
      [&] {
        if (file_dialog(style, *workspace.dialogs.get<FileChooser>())) workspace.accept_file();
      },
      workspace.dialogs.is<FileChooser>() ? workspace.dialogs.get<FileChooser>()->title() : "");
  dialog("Print the view", workspace.dialogs.is<PrintDialog>(), 500, "Cancel",
         [&] { print_dialog(style, workspace.dialogs, workspace.printer, positions); });
  dialog("Launch a program", workspace.dialogs.is<LaunchDialog>(), 620, "Cancel",
         [&] { launch_dialog(style, workspace.dialogs, workspace.switcher, positions); });
  dialog("Connections", workspace.dialogs.is<ConnectionsForm>() && workspace.document() != nullptr, 900, "Close", [&] {
    connections_dialog(style, *workspace.document(), *workspace.dialogs.get<ConnectionsForm>(), positions);
  });
  dialog("Inspectors", workspace.dialogs.is<InspectorDialog>(), 700, "Cancel",
         [&] { inspector_dialog(style, *workspace.document(), workspace.preferences, workspace.dialogs, positions); });
  dialog("Export", workspace.dialogs.is<ExportDialog>(), 640, "Cancel",
         [&] { export_dialog(style, *workspace.document(), workspace.dialogs, workspace.exporter, positions); });
  dialog("Exported", workspace.dialogs.is<Exported>(), 560, "Close",
         [&] { show_losses(style, *workspace.dialogs.get<Exported>()); });
  dialog("Mouse and keys", workspace.dialogs.is<HelpDialog>(), 800, "Close", [&] { show_help(style); });
  dialog("Find a command", workspace.dialogs.is<CommandPalette>(), 520, "Cancel",
         [&] { palette_dialog(style, workspace.dialogs, commands); });
  dialog(
      "prompt", workspace.dialogs.is<Prompt>(), 420, "Cancel",
      [&] { prompt_dialog(style, workspace.dialogs, workspace.document(), positions); },
      workspace.dialogs.is<Prompt>() ? workspace.dialogs.get<Prompt>()->title : "");
  const std::optional<JobProgress> progress = workspace.progress();
  dialog("One moment", progress.has_value(), 380, "Cancel", [&] {
    paragraph(progress->title, style.theme.muted);
    ImGui::ProgressBar(static_cast<float>(progress->done), {-1, style(6)}, "");
  });
}

}  // namespace kymo::viewer
