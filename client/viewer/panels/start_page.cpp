// The start page, shown while no document is open, and the page that waits for a session's first data.
#include <imgui.h>
#include <imgui_stdlib.h>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/imgui_version.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void section(const Look& look, const char* title) {
  ImGui::Dummy({0, look(18)});
  heading(look, title);
  const Area line = next_line(1);
  fill(line, ink(look.theme.line));
}

/// A name, a detail after it, and another at the far end.
void draw_entry(const Look& look, Area line, const std::string& name, const std::string& detail,
                const std::string& end) {
  line.right -= draw_text(line, end, look.theme.muted, Side::right) + look(12);
  {
    const WithFont font(look.fonts.strong);
    line.left += draw_text(line, name, look.theme.text) + look(12);
  }
  draw_text(line, detail, look.theme.muted);
}

void show_abandoned(const Look& look, const StartPageModel& start_model, DocumentSwitcher& switcher,
                    ControlPositions& positions) {
  if (start_model.abandoned.empty()) return;
  section(look, "Recover an unsaved capture");
  ImGui::PushID("abandoned");
  int id = 0;
  for (const AbandonedSpool& spool : start_model.abandoned) {
    Area line;
    if (clickable_row(look, ++id, look(30), line)) switcher.recover(spool.path);
    positions.note("recover:" + spool.program);
    tooltip(look, "The viewer ended while it had this. Open it, and then save or discard it");
    ImGui::GetWindowDrawList()->AddCircleFilled({line.left + look(4), (line.top + line.bottom) / 2}, look(4),
                                                ink(look.theme.warning));
    line.left += look(18);
    draw_entry(look, line, spool.program, spool.time, format_bytes(static_cast<double>(spool.bytes)));
  }
  ImGui::PopID();
}

void show_programs(const Look& look, const StartPageModel& start_model, Dialogs& dialogs, DocumentSwitcher& switcher,
                   ControlPositions& positions) {
  section(look, "Running programs");
  for (const RunningProgram& program : start_model.programs) {
    Area line;
    if (clickable_row(look, program.pid, look(30), line)) switcher.connect({.pid = program.pid});
    positions.note("program:" + std::to_string(program.pid));
    tooltip(look, "Connect, and see its recent past too");
    ImGui::GetWindowDrawList()->AddCircleFilled({line.left + look(4), (line.top + line.bottom) / 2}, look(4),
                                                ink(look.theme.good));
    line.left += look(18);
    draw_entry(look, line, printable(program.name), "pid " + std::to_string(program.pid), printable(program.address()));
  }
  if (start_model.programs.empty()) {
    paragraph("None yet. Start a program that has Kymo zones and it appears here.", look.theme.muted);
  }
  if (ImGui::Button("Launch…")) dialogs.open_launch_form();
  positions.note("launch");
  tooltip(look, "Launch a program", "Ctrl+Shift+R");
  ImGui::SameLine();
  if (ImGui::Button("Attach…")) switcher.choose_process();
  positions.note("attach");
  tooltip(look, "Attach to a process; one without Kymo is sampled", "Ctrl+Shift+A");
  ImGui::SameLine();
  ImGui::TextDisabled("any program, with zones or without");
}

void show_address(const Look& look, DocumentSwitcher& switcher, StartPage& page, ControlPositions& positions) {
  section(look, "Another machine");
  const float field = (ImGui::GetContentRegionAvail().x - width_of("Connect") - look(38)) / 2;
  ImGui::SetNextItemWidth(field);
  bool go = ImGui::InputTextWithHint("##address", "host:port", &page.address,
                                     ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_CharsNoBlank);
  positions.note("address_field");
  tooltip(look, "Where the program listens: its KYMO_LISTEN, or your end of an ssh tunnel");
  ImGui::SameLine();
  ImGui::SetNextItemWidth(field);
  go |= ImGui::InputTextWithHint("##token", "token", &page.token,
                                 ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_Password);
  positions.note("token_field");
  tooltip(look, "Its KYMO_TOKEN, or what kymo list --tokens shows on its machine");
  ImGui::SameLine();
  ImGui::BeginDisabled(page.address.empty());
  go |= page.address.empty() ? ImGui::Button("Connect") : main_button(look, "Connect");
  ImGui::EndDisabled();
  tooltip(look, "Connect to that address", "Enter");
  if (go && !page.address.empty()) switcher.connect({.address = page.address, .token = page.token});
}

void show_recents(const Look& look, const StartPageModel& start_model, Dialogs& dialogs, DocumentSwitcher& switcher) {
  section(look, "Recent captures");
  int id = 0;
  for (const RecentCapture& capture : start_model.recents) {
    Area line;
    if (clickable_row(look, --id, look(26), line)) switcher.open(capture.path);
    draw_entry(look, line, capture.name, capture.folder, capture.size);
  }
  if (ImGui::Button("Open…")) dialogs.choose_file(FileChooser::Purpose::open, nullptr);
  tooltip(look, "Open a capture", "Ctrl+O");
  ImGui::SameLine();
  ImGui::TextDisabled("or drop a file on this window");
}

}  // namespace

void start_page(const Look& look, const Area& area, const StartPageModel& start_model, Dialogs& dialogs,
                DocumentSwitcher& switcher, StartPage& page, ControlPositions& positions) {
  const float margin = std::floor(std::max((area.width() - look(620)) / 2, look(16)));
  ImGui::SetCursorScreenPos(top_left(area));
  begin_padded_child("start", size_of(area), {margin, std::floor(area.height() / 10)});
  {
    const WithFont font(look.fonts.title);
    paragraph("Kymo", look.theme.text);
  }
  paragraph("Connect to a running program, or open a capture.", look.theme.muted);
  show_abandoned(look, start_model, switcher, positions);
  show_programs(look, start_model, dialogs, switcher, positions);
  show_address(look, switcher, page, positions);
  show_recents(look, start_model, dialogs, switcher);
  ImGui::EndChild();
}

void waiting_page(const Look& look, const Area& area, const Document& document, DocumentSwitcher& switcher) {
  const float middle = std::floor(area.top + area.height() * 0.4F);
  const std::string text = document.owns_running_program() ? "Waiting for the first event of " : "Connecting to ";
  draw_text({area.left, middle - look(40), area.right, middle}, text + document.title() + "…", look.theme.text,
            Side::middle);
  ImGui::SetCursorScreenPos({std::floor((area.left + area.right - width_of("Cancel")) / 2) - look(9), middle});
  if (ImGui::Button("Cancel")) switcher.close();
  tooltip(look, "Go back to the start page", "Ctrl+W");
}

}  // namespace kymo::viewer
