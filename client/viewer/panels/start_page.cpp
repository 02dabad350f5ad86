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

void section(const WindowStyle& style, const char* title) {
  ImGui::Dummy({0, style(18)});
  heading(style, title);
  const Area line = next_line(1);
  fill(line, ink(style.theme.line));
}

/// A name, a detail after it, and another at the far end.
void draw_entry(const WindowStyle& style, Area line, const std::string& name, const std::string& detail,
                const std::string& end) {
  line.right -= draw_text(line, end, style.theme.muted, Side::right) + style(12);
  {
    const WithFont font(style.fonts.strong);
    line.left += draw_text(line, name, style.theme.text) + style(12);
  }
  draw_text(line, detail, style.theme.muted);
}

void show_abandoned(const WindowStyle& style, const StartPageModel& start_model, DocumentSwitcher& switcher,
                    ControlPositions& positions) {
  if (start_model.abandoned.empty()) return;
  section(style, "Recover an unsaved capture");
  ImGui::PushID("abandoned");
  int id = 0;
  for (const AbandonedSpool& spool : start_model.abandoned) {
    Area line;
    if (clickable_row(style, ++id, style(30), line)) switcher.recover(spool.path);
    positions.note("recover:" + spool.program);
    tooltip(style, "The viewer ended while it had this. Open it, and then save or discard it");
    ImGui::GetWindowDrawList()->AddCircleFilled({line.left + style(4), (line.top + line.bottom) / 2}, style(4),
                                                ink(style.theme.warning));
    line.left += style(18);
    draw_entry(style, line, spool.program, spool.time, format_bytes(static_cast<double>(spool.bytes)));
  }
  ImGui::PopID();
}

void show_programs(const WindowStyle& style, const StartPageModel& start_model, Dialogs& dialogs,
                   DocumentSwitcher& switcher, ControlPositions& positions) {
  section(style, "Running programs");
  for (const RunningProgram& program : start_model.programs) {
    Area line;
    if (clickable_row(style, program.pid, style(30), line)) switcher.connect({.pids = {program.pid}});
    positions.note("program:" + std::to_string(program.pid));
    tooltip(style, "Connect, and see its recent past too");
    ImGui::GetWindowDrawList()->AddCircleFilled({line.left + style(4), (line.top + line.bottom) / 2}, style(4),
                                                ink(style.theme.good));
    line.left += style(18);
    draw_entry(style, line, printable(program.name), "pid " + std::to_string(program.pid),
               printable(program.address()));
  }
  if (start_model.programs.empty()) {
    paragraph("None yet. Start a program that has Kymo zones and it appears here.", style.theme.muted);
  }
  if (ImGui::Button("Launch…")) {
    dialogs.open_launch_form();
    dialogs.launch_form.ssh_host.clear();
  }
  positions.note("launch");
  tooltip(style, "Launch a program", "Ctrl+Shift+R");
  ImGui::SameLine();
  if (ImGui::Button("Attach…")) switcher.choose_process();
  positions.note("attach");
  tooltip(style, "Attach to a process; one without Kymo is sampled", "Ctrl+Shift+A");
  ImGui::SameLine();
  ImGui::TextDisabled("any program, with zones or without");
}

void show_host_rows(const WindowStyle& style, const HostListing& listing, DocumentSwitcher& switcher,
                    ControlPositions& positions) {
  constexpr size_t kRowsInView = 6;
  const float height = style(26);
  const float step = height + ImGui::GetStyle().ItemSpacing.y;
  ImGui::BeginChild("host_rows", {0, step * static_cast<float>(std::min(listing.rows().size(), kRowsInView))});
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(listing.rows().size()), step);
  while (clipper.Step()) {
    for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index) {
      const HostListing::Row& row = listing.rows()[static_cast<size_t>(index)];
      Area line;
      if (clickable_row(style, index, height, line)) switcher.connect({.pids = {row.pid}, .ssh_host = listing.host()});
      positions.note("host_program:" + std::to_string(row.pid));
      tooltip(style, row.has_kymo ? "Connect through ssh, and see its recent past too" : "Sample it through ssh");
      if (row.has_kymo) {
        ImGui::GetWindowDrawList()->AddCircleFilled({line.left + style(4), (line.top + line.bottom) / 2}, style(4),
                                                    ink(style.theme.good));
      }
      line.left += style(18);
      draw_entry(style, line, row.name, row.has_kymo ? "has Kymo in it" : row.arguments,
                 "pid " + std::to_string(row.pid));
    }
  }
  ImGui::EndChild();
}

void show_host(const WindowStyle& style, HostListing& listing, Dialogs& dialogs, DocumentSwitcher& switcher,
               StartPage& page, ControlPositions& positions) {
  section(style, "Another machine, through ssh");
  const float buttons = width_of("List programs") + width_of("Launch…") + 4 * ImGui::GetStyle().FramePadding.x +
                        2 * ImGui::GetStyle().ItemSpacing.x;
  ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x - buttons);
  bool go = ImGui::InputTextWithHint("##ssh", "host, or user@host", &page.ssh_host,
                                     ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_CharsNoBlank);
  positions.note("ssh_field");
  tooltip(style, "As you would give it to ssh. It needs kymo installed");
  ImGui::SameLine();
  ImGui::BeginDisabled(page.ssh_host.empty());
  go |= ImGui::Button("List programs");
  tooltip(style, "List your programs and other processes there", "Enter");
  ImGui::SameLine();
  if (ImGui::Button("Launch…##ssh")) {
    dialogs.open_launch_form();
    dialogs.launch_form.ssh_host = page.ssh_host;
  }
  positions.note("ssh_launch");
  tooltip(style, "Launch a program there");
  ImGui::EndDisabled();
  if (go && !page.ssh_host.empty()) listing.ask(page.ssh_host);
  if (listing.count_unfiltered() != 0 &&
      text_field(style, "host_filter", "part of a command line, or a pid", page.ssh_filter, -FLT_MIN, false))
    listing.set_filter(page.ssh_filter);
  if (!listing.status().empty())
    paragraph(listing.status(), listing.has_failed() ? style.theme.danger : style.theme.muted);
  if (listing.is_asking()) {
    if (ImGui::Button("Cancel##ssh")) listing.cancel();
    tooltip(style, "Stop asking");
  }
  if (!listing.rows().empty()) show_host_rows(style, listing, switcher, positions);
}

void show_address(const WindowStyle& style, DocumentSwitcher& switcher, StartPage& page, ControlPositions& positions) {
  section(style, "A program that listens");
  const float field = (ImGui::GetContentRegionAvail().x - width_of("Connect") - style(38)) / 2;
  ImGui::SetNextItemWidth(field);
  bool go = ImGui::InputTextWithHint("##address", "host:port", &page.address,
                                     ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_CharsNoBlank);
  positions.note("address_field");
  tooltip(style, "Where the program listens: its KYMO_LISTEN, or your end of an ssh tunnel");
  ImGui::SameLine();
  ImGui::SetNextItemWidth(field);
  go |= ImGui::InputTextWithHint("##token", "token", &page.token,
                                 ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_Password);
  positions.note("token_field");
  tooltip(style, "Its KYMO_TOKEN, or what kymo list --tokens shows on its machine");
  ImGui::SameLine();
  ImGui::BeginDisabled(page.address.empty());
  go |= page.address.empty() ? ImGui::Button("Connect") : main_button(style, "Connect");
  ImGui::EndDisabled();
  tooltip(style, "Connect to that address", "Enter");
  if (go && !page.address.empty()) switcher.connect({.addresses = {page.address}, .token = page.token});
}

void show_tracy_address(const WindowStyle& style, DocumentSwitcher& switcher, StartPage& page,
                        ControlPositions& positions) {
  constexpr const char* kUsualAddress = "localhost:8086";
  section(style, "A program with Tracy in it");
  ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x - width_of("Connect") - style(38) +
                          ImGui::GetStyle().ItemSpacing.x);
  bool go = ImGui::InputTextWithHint("##tracy", kUsualAddress, &page.tracy_address,
                                     ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_CharsNoBlank);
  positions.note("tracy_field");
  tooltip(style, "Where Tracy's client listens, on any system. Its version may be from 0.11.1 to 0.14");
  ImGui::SameLine();
  go |= ImGui::Button("Connect##tracy");
  positions.note("tracy_connect");
  tooltip(style, "Connect to that address", "Enter");
  if (go) switcher.connect({.tracy_addresses = {!page.tracy_address.empty() ? page.tracy_address : kUsualAddress}});
}

void show_recents(const WindowStyle& style, const StartPageModel& start_model, Dialogs& dialogs,
                  DocumentSwitcher& switcher) {
  section(style, "Recent captures");
  int id = 0;
  for (const RecentCapture& capture : start_model.recents) {
    Area line;
    if (clickable_row(style, --id, style(26), line)) switcher.open(capture.path);
    draw_entry(style, line, capture.name, capture.folder, capture.size);
  }
  if (ImGui::Button("Open…")) dialogs.choose_file(FileChooser::Purpose::open, nullptr);
  tooltip(style, "Open a capture", "Ctrl+O");
  ImGui::SameLine();
  ImGui::TextDisabled("or drop a file on this window");
}

}  // namespace

void start_page(const WindowStyle& style, const Area& area, StartPageModel& start_model, Dialogs& dialogs,
                DocumentSwitcher& switcher, StartPage& page, ControlPositions& positions) {
  const float margin = std::floor(std::max((area.width() - style(620)) / 2, style(16)));
  ImGui::SetCursorScreenPos(top_left(area));
  begin_padded_child("start", size_of(area), {margin, std::floor(area.height() / 10)});
  {
    const WithFont font(style.fonts.title);
    paragraph("Kymo", style.theme.text);
  }
  paragraph("Connect to a running program, or open a capture.", style.theme.muted);
  show_abandoned(style, start_model, switcher, positions);
  show_programs(style, start_model, dialogs, switcher, positions);
  show_host(style, start_model.remote, dialogs, switcher, page, positions);
  show_address(style, switcher, page, positions);
  show_tracy_address(style, switcher, page, positions);
  show_recents(style, start_model, dialogs, switcher);
  ImGui::EndChild();
}

void waiting_page(const WindowStyle& style, const Area& area, const Document& document, DocumentSwitcher& switcher) {
  const float middle = std::floor(area.top + area.height() * 0.4F);
  const std::string text = document.owns_running_program() ? "Waiting for the first event of " : "Connecting to ";
  const bool is_logging_in = document.session() != nullptr && document.session()->is_logging_in();
  draw_text({area.left, middle - style(40), area.right, middle},
            is_logging_in ? "Logging in… If ssh needs a password, it asks on the viewer's terminal."
                          : text + document.title() + "…",
            style.theme.text, Side::middle);
  ImGui::SetCursorScreenPos({std::floor((area.left + area.right - width_of("Cancel")) / 2) - style(9), middle});
  if (ImGui::Button("Cancel")) switcher.close();
  tooltip(style, "Go back to the start page", "Ctrl+W");
}

}  // namespace kymo::viewer
