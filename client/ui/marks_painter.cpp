#include "client/ui/marks_painter.hpp"

#include "client/timeline/palette.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

/// The upper part of the ruler.
Area lane_of(const Look& look, const TimelineAreas& areas) {
  return {areas.ruler.left, areas.ruler.top + look(3), areas.ruler.right, areas.ruler.top + look(21)};
}

/// Right of `x`, or left of it where there is no room.
Area tag_area(const Look& look, const Area& room, float x, std::string_view text) {
  const WithFont font(look.fonts.small);
  const float width = std::min(width_of(text), look(180)) + look(12);
  const float left = x + width <= room.right ? x : x + 1 - width;
  return {left, room.top, left + width, room.bottom};
}

void paint_tag(const Look& look, const Area& area, std::string_view text, uint32_t color) {
  fill(area, ink(color), look(3));
  draw_text({area.left + look(5), area.top, area.right - look(5), area.bottom}, text,
            is_dark(color) ? kLightTheme.background : kDarkTheme.background, Side::middle);
}

void paint_markers(const Look& look, const Overlay& overlay, const TimelineAreas& areas) {
  const Area lane = lane_of(look, areas);
  const uint32_t color = look.theme.accent;
  const Area range{at(lane.left, overlay.range_left), lane.top, at(lane.left, overlay.range_right), lane.bottom};
  fill(range, ink(color, 0.22F));
  fill({range.left, lane.bottom, range.right, areas.plot.bottom}, ink(color, 0.07F));
  for (const Flag& flag : overlay.markers) {
    const float x = at(lane.left, flag.x);
    fill({x, lane.bottom, x + 1, areas.plot.bottom}, ink(color));
    // Their tags point away from each other, so that both show however near they are.
    const bool is_left =
        !overlay.distance.empty() && flag.x == overlay.range_left && (flag.x != overlay.range_right || flag.place == 0);
    const float left =
        std::clamp(is_left ? x + 1 - look(18) : x, lane.left, std::max(lane.right - look(18), lane.left));
    paint_tag(look, {left, lane.top, left + look(18), lane.bottom}, flag.text, color);
  }
}

void paint_distance(const Look& look, const Overlay& overlay, const TimelineAreas& areas) {
  if (overlay.distance.empty() || (overlay.markers.empty() && overlay.range_left == overlay.range_right)) return;
  const Area lane = lane_of(look, areas);
  const float width = width_of(overlay.distance) + look(12);
  const float left = at(lane.left, overlay.range_left);
  const float right = at(lane.left, overlay.range_right);
  const float beside = right + look(20) + width <= lane.right ? right + look(20) : left - look(20) - width;
  const float start = std::floor(width + look(36) <= right - left ? (left + right - width) / 2 : beside);
  const Area area{start, lane.top, start + width, lane.bottom};
  fill(area, ink(look.theme.panel, 0.85F), look(3));
  draw_text(area, overlay.distance, look.theme.text, Side::middle);
}

}  // namespace

Area bookmark_area(const Look& look, const Flag& flag, const TimelineAreas& areas) {
  return tag_area(look, lane_of(look, areas), at(areas.ruler.left, flag.x), flag.text);
}

Area pin_area(const Look& look, const Flag& flag, const TimelineAreas& areas) {
  const float top = at(areas.plot.top, flag.top);
  return tag_area(look, {areas.plot.left, top, areas.plot.right, top + look(18)}, at(areas.plot.left, flag.x),
                  flag.text);
}

void paint_marks(const Look& look, const Scene& scene, const TimelineAreas& areas) {
  const WithFont font(look.fonts.small);
  const Area& plot = areas.plot;
  for (const Flag& flag : scene.overlay.bookmarks) {
    const Area area = bookmark_area(look, flag, areas);
    fill({at(plot.left, flag.x), area.bottom - look(3), at(plot.left, flag.x + 1), plot.bottom}, ink(flag.color, 0.8F));
    paint_tag(look, area, flag.text, flag.color);
  }
  paint_markers(look, scene.overlay, areas);
  paint_distance(look, scene.overlay, areas);

  const Clip clip(plot);
  for (const Flag& flag : scene.overlay.pins) {
    fill({at(plot.left, flag.x), at(plot.top, flag.top + 3), at(plot.left, flag.x + 1),
          at(plot.top, flag.top + flag.height)},
         ink(flag.color));
    paint_tag(look, pin_area(look, flag, areas), flag.text, flag.color);
  }
}

}  // namespace kymo
