#include "client/viewer/paint/arrows_painter.hpp"

namespace kymo::viewer {
namespace {

/// Paints one arrow. An outline in the background colour separates it from the zones under it.
void paint_arrow(Surface& out, const Arrow& arrow, const Area& plot, const LabelAreas& labels) {
  const Style& style = out.style();
  const Theme& theme = style.theme;
  const uint32_t color = arrow.kind == CausalLink::Kind::flow   ? theme.text
                         : arrow.kind == CausalLink::Kind::lock ? theme.warning
                                                                : theme.accent;
  const PixelPoint from{plot.left + arrow.from_x, plot.top + arrow.from_y};
  const PixelPoint to{plot.left + arrow.to_x, plot.top + arrow.to_y};
  const float length = std::hypot(to.x - from.x, to.y - from.y);
  const float head = style(arrow.is_strong ? 9 : 7);
  if (length < head) return;
  const PixelPoint step{(to.x - from.x) / length, (to.y - from.y) / length};
  const auto paint = [&](Rgba paint_color, float rim) {
    const float size = head + 2 * rim;
    const PixelPoint tip{to.x + step.x * rim, to.y + step.y * rim};
    const PixelPoint base{tip.x - step.x * size, tip.y - step.y * size};
    const PixelPoint side{-step.y * size * 0.42F, step.x * size * 0.42F};
    for (const auto& [start, end] : labels.clear_parts(from, base))
      out.line(start, end, paint_color, style.scale * (arrow.is_strong ? 2 : 1) + rim);
    out.triangle({tip, {base.x + side.x, base.y + side.y}, {base.x - side.x, base.y - side.y}}, paint_color);
    const float dot = style(2) + rim / 2;
    out.fill({from.x - dot, from.y - dot, from.x + dot, from.y + dot}, paint_color, dot);
  };
  const float strength = arrow.is_strong ? 1 : arrow.kind == CausalLink::Kind::wake ? 0.5F : 0.8F;
  paint(ink(theme.background, 0.8F * strength * strength), 1.5F * style.scale);
  paint(ink(color, strength), 0);
}

}  // namespace

void reserve_arrow_ends(const Style& style, const Arrows& arrows, const Area& plot, LabelAreas& labels) {
  for (const Arrow& arrow : arrows.all) {
    for (const auto& [point, size] :
         {std::pair{PixelPoint{arrow.from_x, arrow.from_y}, style(4)}, {{arrow.to_x, arrow.to_y}, style(8)}}) {
      const PixelPoint middle{plot.left + point.x, plot.top + point.y};
      labels.add_obstacle({middle.x - size, middle.y - size, middle.x + size, middle.y + size});
    }
  }
}

void paint_switches(Surface& out, std::span<const SwitchLine> lines, const Area& plot, const LabelAreas& labels) {
  const Surface::Clip clip(out, plot);
  for (const SwitchLine& line : lines) {
    const float x = at(plot.left, line.x);
    for (const auto& [start, end] : labels.clear_parts({x, at(plot.top, line.top)}, {x, at(plot.top, line.bottom)}))
      out.fill({x, std::round(start.y), x + 1, std::round(end.y)}, ink(line.color));
  }
}

void paint_arrows(Surface& out, const Arrows& arrows, const Area& plot, const LabelAreas& labels) {
  paint_switches(out, arrows.switches, plot, labels);
  const Style& style = out.style();
  const Surface::Clip clip(out, plot);
  for (const Box& box : arrows.path) {
    const Area area{at(plot.left, box.left), at(plot.top, box.top), at(plot.left, box.right), at(plot.top, box.bottom)};
    out.fill(area, ink(style.theme.warning, 0.16F));
    // Outline the box: a band above it would look like the band for a thread that is ready to run.
    const float side = style(2);
    for (const Area& edge : {Area{area.left, area.top, area.right, area.top + side},
                             Area{area.left, area.bottom - side, area.right, area.bottom},
                             Area{area.left, area.top, area.left + side, area.bottom},
                             Area{area.right - side, area.top, area.right, area.bottom}})
      out.fill(edge, ink(style.theme.warning));
  }
  for (const Arrow& arrow : arrows.all) paint_arrow(out, arrow, plot, labels);
}

}  // namespace kymo::viewer
