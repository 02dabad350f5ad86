#include "client/ui/marks_painter.hpp"

#include "client/timeline/palette.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

/// The upper part of the ruler.
Area lane_of(const Look& look, const TimelineAreas& areas) {
  return {areas.ruler.left, areas.ruler.top + look(3), areas.ruler.right, areas.ruler.top + look(21)};
}

/// Right of the flag's line, up to the next flag. The last in view goes left of its line where that is needed.
Area tag_area(const Look& look, const Area& lane, const Flag& flag) {
  const WithFont font(look.fonts.small);
  const float x = at(lane.left, flag.x);
  const float width =
      std::min({width_of(flag.text) + look(12), look(190), std::max(static_cast<float>(flag.room - 1), look(4))});
  const float left = x + width <= lane.right ? x : x + 1 - width;
  return {left, lane.top, left + width, lane.bottom};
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
    paint_tag(look, marker_area(look, overlay, flag, areas), flag.text, color);
  }
}

void paint_distance(const Look& look, const Overlay& overlay, const TimelineAreas& areas) {
  if (overlay.distance.empty() || (overlay.markers.empty() && overlay.range_left == overlay.range_right)) return;
  const Area lane = lane_of(look, areas);
  const float width = width_of(overlay.distance) + look(12);
  const float left = at(lane.left, overlay.range_left);
  const float right = at(lane.left, overlay.range_right);
  const auto is_free = [&](float start) {
    return start >= lane.left && start + width <= lane.right &&
           std::none_of(overlay.bookmarks.begin(), overlay.bookmarks.end(), [&](const Flag& flag) {
             const Area taken = bookmark_area(look, flag, areas);
             return taken.left < start + width && taken.right > start;
           });
  };
  std::vector<float> starts{right + look(20), left - look(20) - width};
  if (width + look(36) <= right - left)
    starts.insert(starts.begin(), {(left + right - width) / 2, left + look(18), right - look(18) - width});
  const auto free = std::find_if(starts.begin(), starts.end(), is_free);
  const float start = std::floor(free != starts.end() ? *free : std::min(starts[0], lane.right - width));
  const Area area{start, lane.top, start + width, lane.bottom};
  fill(area, ink(look.theme.panel, 0.85F), look(3));
  draw_text(area, overlay.distance, look.theme.text, Side::middle);
}

}  // namespace

/// The tags point away from each other, so that both show however near they are.
Area marker_area(const Look& look, const Overlay& overlay, const Flag& flag, const TimelineAreas& areas) {
  const Area lane = lane_of(look, areas);
  const bool is_left = overlay.range_left == overlay.range_right ? flag.place == 0 : flag.x == overlay.range_left;
  const float x = at(lane.left, flag.x);
  const float left = std::max(std::min(is_left ? x + 1 - look(18) : x, lane.right - look(18)), lane.left);
  return {left, lane.top, left + look(18), lane.bottom};
}

Area bookmark_area(const Look& look, const Flag& flag, const TimelineAreas& areas) {
  return tag_area(look, lane_of(look, areas), flag);
}

Area pin_area(const Look& look, const Flag& flag, const TimelineAreas& areas) {
  const float top = at(areas.plot.top, flag.top);
  return tag_area(look, {areas.plot.left, top, areas.plot.right, top + look(18)}, flag);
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
