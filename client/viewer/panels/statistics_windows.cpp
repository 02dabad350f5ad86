// Tables of statistics that float over the rest, each with a scope of its own.
#include <fmt/core.h>

#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void keep_within(ImVec2 display) {
  const ImVec2 corner = ImGui::GetWindowPos();
  const ImVec2 size = ImGui::GetWindowSize();
  const ImVec2 inside{std::max(std::min(corner.x, display.x - size.x), 0.0F),
                      std::max(std::min(corner.y, display.y - size.y), 0.0F)};
  if (inside.x != corner.x || inside.y != corner.y) ImGui::SetWindowPos(inside);
}

void show_contents(const PanelContext& panel, StatisticsWindow& window, const std::string& name) {
  const WindowStyle& style = panel.style;
  const ImVec2 corner = ImGui::GetWindowPos();
  const ImVec2 size = ImGui::GetWindowSize();
  const Area all{corner.x + style(4), corner.y + style(4), corner.x + size.x - style(4), corner.y + size.y - style(10)};
  Area title{all.left + style(8), all.top, all.right - style(36), all.top + ImGui::GetFrameHeight()};
  fill({all.left, all.top, all.right, title.bottom}, ink(style.theme.raised), style(4));
  ImGui::SetCursorScreenPos({title.right + style(4), title.top});
  window.is_closed |= flat_button(style, icon::kClose);
  panel.positions.note("close " + name);
  tooltip(style, "Close this window");
  if (const std::optional<double> done = window.query.progress())
    title.right -= draw_text(title, fmt::format("{:.0f} %", 100 * *done), style.theme.accent, Side::right) + style(10);
  {
    const WithFont font(style.fonts.strong);
    draw_text(title, window.title, style.theme.text);
  }
  const Area rest{all.left, title.bottom + style(2), all.right, all.bottom};
  if (window.table.table().rows.empty())
    return show_remark(panel, rest, window.query.is_settled() ? "There is nothing in this scope." : "Counting…");
  show_functions(panel, rest, window.table, {.id = name.c_str()});
}

}  // namespace

void statistics_windows(const PanelContext& panel, float right) {
  const WindowStyle& style = panel.style;
  Document& document = panel.document;
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  for (StatisticsWindow& window : document.models.windows) {
    const std::string name = fmt::format("window-{}", window.number);
    const float step = style(34) * static_cast<float>((window.number - 1) % StatisticsWindow::kMost);
    const ImVec2 size{std::min(style(660), display.x), std::min(style(250), display.y)};
    ImGui::SetNextWindowPos(
        {std::max(right - size.x - style(24) - step, 0.0F), std::min(style(190), display.y - size.y) + step},
        ImGuiCond_Appearing);
    ImGui::SetNextWindowSize(size, ImGuiCond_Appearing);
    ImGui::SetNextWindowSizeConstraints({style(300), style(110)}, display);
    // Raise the window only once all popups have closed, since a closing popup restores the previous focus.
    if (!ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup) && std::exchange(window.wants_front, false))
      ImGui::SetNextWindowFocus();
    ImGui::Begin(name.c_str(), nullptr,
                 ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    keep_within(display);
    show_contents(panel, window, name);
    ImGui::End();
  }
}

}  // namespace kymo::viewer
