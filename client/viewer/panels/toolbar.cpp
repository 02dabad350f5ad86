// The top bar: the menus, the buttons, and the document's title and state.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_menus(const WindowStyle& style, CommandWidgets& commands) {
  for (const char* menu : {"File", "View", "Go", "Mark", "Find", "Tracks", "Analyze", "Panels", "Layout", "Help"}) {
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {style(14), style(9)});
    commands.submenu(style, menu);
    ImGui::PopStyleVar();
  }
}

/// Draws the buttons that fit in `area`; the others are only in the menus. Returns the x at which they end.
float show_buttons(const WindowStyle& style, const Area& area, float left, CommandWidgets& commands,
                   ControlPositions& positions) {
  std::string_view group;
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {style(9), style(5)});
  for (const Action& action : actions()) {
    if (action.icon == nullptr || action.location != Action::Location::toolbar || left + style(46) > area.right)
      continue;
    if (std::exchange(group, action.menu) != action.menu) {
      fill({left + style(6), area.top + style(10), left + style(6) + 1, area.bottom - style(10)},
           ink(style.theme.hover));
      left += style(14);
    }
    ImGui::SetCursorScreenPos({left, area.top + style(5)});
    commands.action_button(style, action, positions);
    left += width_of(action.icon) + style(20);
  }
  ImGui::PopStyleVar();
  return left;
}

void show_state(const WindowStyle& style, Area area, const Document& document) {
  const Theme& theme = style.theme;
  const char* word = "";
  uint32_t color = theme.muted;
  switch (document.phase()) {
    case Document::Phase::file: break;
    case Document::Phase::waiting: word = "Waiting"; break;
    case Document::Phase::live:
      word = !document.lag_reason().empty() ? document.lag_reason().c_str() : "Live";
      color = !document.lag_reason().empty() ? theme.warning : theme.good;
      break;
    case Document::Phase::ended: word = "Ended"; break;
    case Document::Phase::broken:
      word = "Broke off";
      color = theme.danger;
      break;
  }
  if (word[0] != '\0') {
    const WithFont font(style.fonts.strong);
    const Area pill{area.left, area.top + style(7), area.left + width_of(word) + style(32), area.bottom - style(7)};
    fill(pill, ink(color, 0.16F), style(11));
    ImGui::GetWindowDrawList()->AddCircleFilled({pill.left + style(12), (pill.top + pill.bottom) / 2}, style(3.5F),
                                                ink(color));
    draw_text({pill.left + style(22), pill.top, pill.right, pill.bottom}, word, color);
    area.left = pill.right + style(10);
  }
  const std::string_view note = document.has_unsaved_data() ? "not saved" : "";
  const Area room{area.left, area.top, area.right - width_of(note) - style(8), area.bottom};
  area.left += draw_text(room, document.title() + " " + document.ending(), theme.text) + style(8);
  draw_text(area, note, theme.muted);
}

}  // namespace

void toolbar(const WindowStyle& style, const Area& area, Document* document, CommandWidgets& commands,
             ControlPositions& positions) {
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {style(10), (area.height() - ImGui::GetFontSize()) / 2});
  begin_panel(style, "menus", area, {style(8), 0}, ImGuiWindowFlags_MenuBar | ImGuiWindowFlags_NoScrollbar);
  if (ImGui::BeginMenuBar()) {
    show_menus(style, commands);
    const float left = ImGui::GetCursorScreenPos().x;
    ImGui::EndMenuBar();
    ImGui::EndChild();
    ImGui::SetCursorScreenPos({left, area.top});
    ImGui::BeginChild("buttons", {0, area.height()}, false,
                      ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    if (document != nullptr) {
      const float end =
          show_buttons(style, {area.left, area.top, area.right - std::min(style(380), area.width() / 4), area.bottom},
                       left, commands, positions);
      show_state(style, {end + style(14), area.top, area.right - style(10), area.bottom}, *document);
    }
  }
  ImGui::EndChild();
  ImGui::PopStyleVar();
  fill({area.left, area.bottom - 1, area.right, area.bottom}, ink(style.theme.line));
}

}  // namespace kymo::viewer
