// The top bar: the menus, the buttons, and the document's title and state.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_menus(const Look& look, CommandWidgets& commands) {
  for (const char* menu : {"File", "View", "Go", "Mark", "Find", "Tracks", "Analyze", "Layout", "Help"}) {
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {look(14), look(9)});
    commands.submenu(look, menu);
    ImGui::PopStyleVar();
  }
}

/// Draws the buttons that fit in `area`; the others are only in the menus. Returns the x at which they end.
float show_buttons(const Look& look, const Area& area, float left, CommandWidgets& commands,
                   ControlPositions& positions) {
  std::string_view group;
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {look(9), look(5)});
  for (const Action& action : actions()) {
    if (action.icon == nullptr || action.place != Action::Place::toolbar || left + look(46) > area.right) continue;
    if (std::exchange(group, action.menu) != action.menu) {
      fill({left + look(6), area.top + look(10), left + look(6) + 1, area.bottom - look(10)}, ink(look.theme.hover));
      left += look(14);
    }
    ImGui::SetCursorScreenPos({left, area.top + look(5)});
    commands.action_button(look, action, positions);
    left += width_of(action.icon) + look(20);
  }
  ImGui::PopStyleVar();
  return left;
}

void show_state(const Look& look, Area area, const Document& document) {
  const Theme& theme = look.theme;
  const char* word = "";
  uint32_t color = theme.muted;
  switch (document.phase()) {
    case Document::Phase::file: break;
    case Document::Phase::waiting: word = "Waiting"; break;
    case Document::Phase::live:
      word = !document.hindrance().empty() ? document.hindrance().c_str() : "Live";
      color = !document.hindrance().empty() ? theme.warning : theme.good;
      break;
    case Document::Phase::ended: word = "Ended"; break;
    case Document::Phase::broken:
      word = "Broke off";
      color = theme.danger;
      break;
  }
  if (word[0] != '\0') {
    const WithFont font(look.fonts.strong);
    const Area pill{area.left, area.top + look(7), area.left + width_of(word) + look(32), area.bottom - look(7)};
    fill(pill, ink(color, 0.16F), look(11));
    ImGui::GetWindowDrawList()->AddCircleFilled({pill.left + look(12), (pill.top + pill.bottom) / 2}, look(3.5F),
                                                ink(color));
    draw_text({pill.left + look(22), pill.top, pill.right, pill.bottom}, word, color);
    area.left = pill.right + look(10);
  }
  const std::string_view note = document.has_unsaved_data() ? "not saved" : "";
  const Area room{area.left, area.top, area.right - width_of(note) - look(8), area.bottom};
  area.left += draw_text(room, document.title() + " " + document.ending(), theme.text) + look(8);
  draw_text(area, note, theme.muted);
}

}  // namespace

void toolbar(const Look& look, const Area& area, Document* document, CommandWidgets& commands,
             ControlPositions& positions) {
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {look(10), (area.height() - ImGui::GetFontSize()) / 2});
  begin_panel(look, "menus", area, {look(8), 0}, ImGuiWindowFlags_MenuBar | ImGuiWindowFlags_NoScrollbar);
  if (ImGui::BeginMenuBar()) {
    show_menus(look, commands);
    const float left = ImGui::GetCursorScreenPos().x;
    ImGui::EndMenuBar();
    ImGui::EndChild();
    ImGui::SetCursorScreenPos({left, area.top});
    ImGui::BeginChild("buttons", {0, area.height()}, false,
                      ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    if (document != nullptr) {
      const float end =
          show_buttons(look, {area.left, area.top, area.right - std::min(look(380), area.width() / 4), area.bottom},
                       left, commands, positions);
      show_state(look, {end + look(14), area.top, area.right - look(10), area.bottom}, *document);
    }
  }
  ImGui::EndChild();
  ImGui::PopStyleVar();
  fill({area.left, area.bottom - 1, area.right, area.bottom}, ink(look.theme.line));
}

}  // namespace kymo::viewer
