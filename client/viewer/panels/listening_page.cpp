// The page that waits for the first program to call a listening recorder.
#include "client/capture/model/text.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void listening_page(const WindowStyle& style, const Area& area, const Document& document, DocumentSwitcher& switcher,
                    Clipboard& clipboard, const Notices& notices, ControlPositions& positions) {
  float top = std::floor(area.top + area.height() * 0.3F);
  const auto take_line = [&](float height) {
    const float above = std::exchange(top, top + style(height));
    return Area{area.left, above, area.right, top};
  };
  draw_text(take_line(28), "Waiting for programs to call. Start them with this in their environment:", style.theme.text,
            Side::middle);
  const std::string setting = "KYMO_RECORDER=" + document.listening_on();
  const float middle = std::floor((area.left + area.right) / 2);
  {
    const WithFont font(style.fonts.code);
    const Area line = take_line(52);
    const float half = width_of(printable(setting)) / 2 + style(16);
    fill({middle - half, line.top + style(8), middle + half, line.bottom - style(8)}, ink(style.theme.raised),
         style(6));
    draw_text(line, printable(setting), style.theme.text, Side::middle);
  }
  draw_text(take_line(28), "If the recorder was given a token, they need it too, in KYMO_TOKEN.", style.theme.muted,
            Side::middle);
  ImGui::SetCursorScreenPos(
      {middle - std::floor(width_of("CopyCancel") / 2) - style(22), take_line(48).top + style(8)});
  if (main_button(style, "Copy")) clipboard.copy(setting);
  positions.note("copy_recorder");
  tooltip(style, "Copy the variable and its value");
  ImGui::SameLine();
  if (ImGui::Button("Cancel")) switcher.close();
  tooltip(style, "Stop listening, and go back to the start page", "Ctrl+W");
  draw_text(take_line(28), notices.notice(), notices.is_warning() ? style.theme.warning : style.theme.good,
            Side::middle);
}

}  // namespace kymo::viewer
