// The dialog that lists a recording's connections, drops them, and adds more.
#include <imgui.h>
#include <imgui_stdlib.h>

#include "client/capture/model/text.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Where the cells of a line in the list of connections are.
struct ConnectionCells {
  ConnectionCells(const WindowStyle& style, Area line) {
    const auto take_right = [&](float width) {
      const float right = std::exchange(line.right, line.right - style(width));
      return Area{line.right, line.top, right - style(10), line.bottom};
    };
    const auto take_left = [&](float width) {
      const float left = std::exchange(line.left, line.left + style(width));
      return Area{left, line.top, line.left - style(10), line.bottom};
    };
    button = take_right(60);
    lost = take_right(80);
    events = take_right(100);
    state = take_left(116);
    address = take_left(170);
    program = line;
  }

  Area state, address, program, events, lost, button;
};

uint32_t color_of_phase(const Theme& theme, ConnectionState::Phase phase) {
  using enum ConnectionState::Phase;
  return phase == live           ? theme.good
         : phase == failed       ? theme.danger
         : phase == reconnecting ? theme.warning
                                 : theme.muted;
}

void show_connection(const WindowStyle& style, const ConnectionRow& row, float height, Document& document,
                     ControlPositions& positions) {
  const Theme& theme = style.theme;
  const Area line = next_line(height);
  const ImVec2 below = ImGui::GetCursorScreenPos();
  const ConnectionCells cells(style, line);
  if (!row.error.empty() || !row.program.empty())
    tooltip(style, row.program + (row.program.empty() || row.error.empty() ? "" : ": ") + row.error);
  const uint32_t color = color_of_phase(theme, row.phase);
  ImGui::GetWindowDrawList()->AddCircleFilled({line.left + style(5), (line.top + line.bottom) / 2}, style(4),
                                              ink(color));
  draw_text({line.left + style(16), line.top, cells.state.right, line.bottom}, row.state, color);
  draw_text(cells.address, row.address, theme.text);
  if (!row.error.empty() && row.program.empty()) {
    draw_text({cells.program.left, line.top, line.right, line.bottom}, row.error, color);
  } else {
    draw_text(cells.program, row.error.empty() ? row.program : row.error, row.error.empty() ? theme.text : color);
    draw_text(cells.events, row.events, theme.text, Side::right);
    draw_text(cells.lost, row.lost, row.has_lost ? theme.warning : theme.muted, Side::right);
  }
  if (!row.can_drop) return;
  ImGui::SetCursorScreenPos(top_left(cells.button));
  ImGui::PushID(static_cast<int>(row.source));
  if (ImGui::Button("Drop")) document.drop_connection(row.source);
  ImGui::PopID();
  positions.note("drop:" + row.address);
  tooltip(style, "Stop recording it. Its events stay, and the program runs on");
  ImGui::SetCursorScreenPos(below);
}

void show_connections(const WindowStyle& style, Document& document, ControlPositions& positions) {
  constexpr size_t kMostInView = 10;
  const std::vector<ConnectionRow>& rows = document.connections();
  if (rows.empty())
    return paragraph("No program has been joined by its address, and none has called.", style.theme.muted);
  Area top = next_line();
  if (rows.size() > kMostInView) top.right -= ImGui::GetStyle().ScrollbarSize;
  const ConnectionCells cells(style, top);
  for (const auto& [area, title, side] : {std::tuple{cells.state, "State", Side::left},
                                          {cells.address, "Address", Side::left},
                                          {cells.program, "Program", Side::left},
                                          {cells.events, "Events", Side::right},
                                          {cells.lost, "Lost", Side::right}})
    draw_text(area, title, style.theme.muted, side);
  fill(next_line(1), ink(style.theme.line));
  const float step = ImGui::GetFrameHeightWithSpacing();
  ImGui::BeginChild("connections", {0, step * static_cast<float>(std::min(rows.size(), kMostInView))});
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(rows.size()), step);
  while (clipper.Step()) {
    for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index)
      show_connection(style, rows[static_cast<size_t>(index)], ImGui::GetFrameHeight(), document, positions);
  }
  ImGui::EndChild();
}

void show_connection_fields(const WindowStyle& style, Document& document, ConnectionsForm& form,
                            ControlPositions& positions) {
  const float field = (ImGui::GetContentRegionAvail().x - width_of("Add") - style(40)) / 2;
  if (form.wants_focus && !ImGui::IsAnyMouseDown()) focus_next_field();
  text_field(style, "address", "host:port", form.address, field, false);
  if (ImGui::IsItemActive()) form.wants_focus = false;
  positions.note("connection_address");
  tooltip(style, "Where the program listens: its KYMO_LISTEN, or your end of an ssh tunnel");
  ImGui::SameLine();
  ImGui::SetNextItemWidth(field);
  ImGui::PushStyleColor(ImGuiCol_FrameBg, ink(style.theme.raised));
  ImGui::InputTextWithHint("##token", "token", &form.token, ImGuiInputTextFlags_Password);
  ImGui::PopStyleColor();
  positions.note("connection_token");
  tooltip(style, "Its KYMO_TOKEN, or what kymo list --tokens shows on its machine");
  ImGui::SameLine();
  if (main_button(style, "Add")) form.add(document);
  positions.note("connection_add");
  tooltip(style, "Record that program too", "Enter");
  text_field(style, "ssh_host", "or a host for ssh", form.ssh_host, field, false);
  positions.note("connection_host");
  tooltip(style, "As you would give it to ssh. It needs kymo installed");
  ImGui::SameLine();
  text_field(style, "ssh_pid", "a pid there", form.ssh_pid, field, false);
  positions.note("connection_pid");
  tooltip(style, "As kymo list --ssh HOST shows it. A process without Kymo is sampled");
  ImGui::SameLine();
  if (ImGui::Button("Add##ssh")) form.add_through_ssh(document);
  positions.note("connection_add_ssh");
  tooltip(style, "Record that process too, through ssh");
  if (!form.validation_error.empty()) paragraph(form.validation_error, style.theme.danger);
}

void show_local_programs(const WindowStyle& style, Document& document, ConnectionsForm& form,
                         ControlPositions& positions) {
  constexpr size_t kMostInView = 5;
  const std::vector<RunningProgram>& programs = form.programs();
  if (programs.empty()) return;
  paragraph("Or one of your programs on this machine:", style.theme.muted);
  const float step = style(26) + ImGui::GetStyle().ItemSpacing.y;
  ImGui::BeginChild("programs", {0, step * static_cast<float>(std::min(programs.size(), kMostInView))});
  for (const RunningProgram& program : programs) {
    Area line;
    if (clickable_row(style, program.pid, style(26), line)) form.add(document, program);
    positions.note("add:" + std::to_string(program.pid));
    tooltip(style, "Record it too, with its recent past");
    line.right -= draw_text(line, printable(program.address()), style.theme.muted, Side::right) + style(12);
    draw_text(line, title_of(program.name, static_cast<uint32_t>(program.pid)), style.theme.text);
  }
  ImGui::EndChild();
}

}  // namespace

void connections_dialog(const WindowStyle& style, Document& document, ConnectionsForm& form,
                        ControlPositions& positions) {
  show_connections(style, document, positions);
  if (const std::string address = document.listening_on(); !address.empty())
    paragraph("Programs may call with KYMO_RECORDER=" + printable(address), style.theme.muted);
  ImGui::Dummy({0, style(4)});
  if (!document.is_recording()) return;
  heading(style, "Add a program");
  show_connection_fields(style, document, form, positions);
  show_local_programs(style, document, form, positions);
  ImGui::Dummy({0, style(4)});
}

}  // namespace kymo::viewer
