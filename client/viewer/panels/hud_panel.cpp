// The Samples HUD, over the plot's lower right corner.
#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void hud_panel(const WindowStyle& style, const Area& plot, Document& document, Preferences& preferences,
               ControlPositions& positions) {
  AnalysisModels& models = document.models;
  const Hud& hud = models.hud;
  const float row = style(22);
  const auto rows = std::min(std::max<size_t>(hud.bars.size(), 1),
                             static_cast<size_t>(std::max(plot.height() - style(52), row) / row));
  const float height = style(38) + row * static_cast<float>(rows);
  const Area area{std::max(plot.right - style(390), plot.left), plot.bottom - height - style(8), plot.right - style(8),
                  plot.bottom - style(8)};
  fill({area.left - 1, area.top - 1, area.right + 1, area.bottom + 1}, ink(style.theme.hover), style(2));
  begin_panel(style, "hud", area, {style(6), style(6)},
              ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  Area line = next_line(style(26));
  line = {line.left + style(8), line.top, line.right - style(8), line.bottom};
  line.right -=
      draw_text(line, count_of(static_cast<uint64_t>(hud.samples), "sample"), style.theme.muted, Side::right) +
      style(10);
  {
    const WithFont font(style.fonts.strong);
    draw_text(line, models.hud_title(), style.theme.text);
  }
  if (hud.bars.empty())
    draw_text(next_line(row),
              document.summary().samples == 0 ? "Record with --sample HZ to get samples." : "No sample was taken here.",
              style.theme.muted, Side::middle);
  for (size_t index = 0; index < std::min(hud.bars.size(), rows); ++index) {
    const Hud::Bar& bar = hud.bars[index];
    if (clickable_row(style, static_cast<int>(index), row, line)) {
      models.show_in_call_tree(bar.name, document.timeline());
      preferences.show(Preferences::Tab::tree);
    }
    positions.note("hud " + bar.title);
    tooltip(style, bar.title, "click for the call tree");
    const float length = std::max(style(90) * static_cast<float>(bar.share / hud.bars[0].share), 1.0F);
    fill({line.left, line.top + style(5), line.left + length, line.bottom - style(5)},
         ink(color_of_name(document.capture->dictionary, bar.name)), style(2));
    draw_text({line.left, line.top, line.left + style(146), line.bottom}, fmt::format("{:.1f} %", 100 * bar.share),
              style.theme.muted, Side::right);
    line.left += style(156);
    draw_text(line, bar.title, style.theme.text);
  }
  ImGui::PopStyleVar();
  ImGui::EndChild();
}

}  // namespace kymo::viewer
