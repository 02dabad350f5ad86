// The Samples HUD, over the plot's lower right corner.
#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void hud_panel(const Look& look, const Area& plot, Document& document, Preferences& preferences,
               ControlPositions& positions) {
  AnalysisModels& models = document.models;
  const Hud& hud = models.hud;
  const float row = look(22);
  const auto rows = std::min(std::max<size_t>(hud.bars.size(), 1),
                             static_cast<size_t>(std::max(plot.height() - look(52), row) / row));
  const float height = look(38) + row * static_cast<float>(rows);
  const Area area{std::max(plot.right - look(390), plot.left), plot.bottom - height - look(8), plot.right - look(8),
                  plot.bottom - look(8)};
  fill({area.left - 1, area.top - 1, area.right + 1, area.bottom + 1}, ink(look.theme.hover), look(2));
  begin_panel(look, "hud", area, {look(6), look(6)}, ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  Area line = next_line(look(26));
  line = {line.left + look(8), line.top, line.right - look(8), line.bottom};
  line.right -=
      draw_text(line, count_of(static_cast<uint64_t>(hud.samples), "sample"), look.theme.muted, Side::right) + look(10);
  {
    const WithFont font(look.fonts.strong);
    draw_text(line, models.hud_title(), look.theme.text);
  }
  if (hud.bars.empty())
    draw_text(next_line(row),
              document.summary().samples == 0 ? "Record with --sample HZ to get samples." : "No sample was taken here.",
              look.theme.muted, Side::middle);
  for (size_t place = 0; place < std::min(hud.bars.size(), rows); ++place) {
    const Hud::Bar& bar = hud.bars[place];
    if (clickable_row(look, static_cast<int>(place), row, line)) {
      models.look_into(bar.name, document.timeline());
      preferences.show(Preferences::Tab::tree);
    }
    positions.note("hud " + bar.title);
    tooltip(look, bar.title, "click for the call tree");
    const float length = std::max(look(90) * static_cast<float>(bar.share / hud.bars[0].share), 1.0F);
    fill({line.left, line.top + look(5), line.left + length, line.bottom - look(5)},
         ink(color_of_name(document.capture->dictionary, bar.name)), look(2));
    draw_text({line.left, line.top, line.left + look(146), line.bottom}, fmt::format("{:.1f} %", 100 * bar.share),
              look.theme.muted, Side::right);
    line.left += look(156);
    draw_text(line, bar.title, look.theme.text);
  }
  ImGui::PopStyleVar();
  ImGui::EndChild();
}

}  // namespace kymo::viewer
