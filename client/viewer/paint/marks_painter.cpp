#include "client/viewer/paint/marks_painter.hpp"

#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

/// The upper part of the ruler.
Area lane_of(const Style& style, const TimelineAreas& areas) {
  return {areas.ruler.left, areas.ruler.top + style(3), areas.ruler.right, areas.ruler.top + style(21)};
}

/// The area of a flag's tag: right of its line, up to the next flag. A tag that would pass the right edge goes left of
/// its line.
Area tag_area(Surface& out, const Area& lane, const Flag& flag) {
  const Style& style = out.style();
  const float x = at(lane.left, flag.x);
  const float width = std::min({out.width_of(flag.text, Font::small) + style(12), style(300),
                                std::max(static_cast<float>(flag.room - 1), style(4))});
  const float left = x + width <= lane.right ? x : x + 1 - width;
  return {left, lane.top, left + width, lane.bottom};
}

void paint_tag(Surface& out, const Area& area, std::string_view text, uint32_t color) {
  const Style& style = out.style();
  out.fill(area, ink(color), style(3));
  out.text({area.left + style(5), area.top, area.right - style(5), area.bottom}, text,
           is_dark(color) ? kLightTheme.background : kDarkTheme.background, Font::small, Side::middle);
}

bool meets_bookmark(Surface& out, const Overlay& overlay, const TimelineAreas& areas, float left, float right) {
  return std::any_of(overlay.bookmarks.begin(), overlay.bookmarks.end(), [&](const Flag& flag) {
    const Area taken = bookmark_area(out, flag, areas);
    return taken.left < right && taken.right > left;
  });
}

void paint_range(Surface& out, const Overlay& overlay, const TimelineAreas& areas) {
  const Area lane = lane_of(out.style(), areas);
  const uint32_t color = out.style().theme.accent;
  const Area range{at(lane.left, overlay.range_left), lane.top, at(lane.left, overlay.range_right), lane.bottom};
  out.fill(range, ink(color, 0.22F));
  out.fill({range.left, lane.bottom, range.right, areas.plot.bottom}, ink(color, 0.07F));
}

void paint_markers(Surface& out, const Overlay& overlay, const TimelineAreas& areas) {
  const Area lane = lane_of(out.style(), areas);
  const uint32_t color = out.style().theme.accent;
  for (const Flag& flag : overlay.markers) {
    const float x = at(lane.left, flag.x);
    out.fill({x, lane.bottom, x + 1, areas.plot.bottom}, ink(color));
    paint_tag(out, marker_area(out, overlay, flag, areas), flag.text, color);
  }
}

void paint_distance(Surface& out, const Overlay& overlay, const TimelineAreas& areas) {
  const Style& style = out.style();
  if (overlay.distance.empty() || (overlay.markers.empty() && overlay.range_left == overlay.range_right)) return;
  const Area lane = lane_of(style, areas);
  const float width = out.width_of(overlay.distance, Font::small) + style(12);
  const float left = at(lane.left, overlay.range_left);
  const float right = at(lane.left, overlay.range_right);
  const auto is_free = [&](float start) {
    return start >= lane.left && start + width <= lane.right &&
           !meets_bookmark(out, overlay, areas, start, start + width);
  };
  std::vector<float> starts{right + style(20), left - style(20) - width};
  if (width + style(36) <= right - left)
    starts.insert(starts.begin(), {(left + right - width) / 2, left + style(18), right - style(18) - width});
  const auto free = std::find_if(starts.begin(), starts.end(), is_free);
  const float start = std::floor(free != starts.end() ? *free : std::min(starts[0], lane.right - width));
  const Area area{start, lane.top, start + width, lane.bottom};
  out.fill(area, ink(style.theme.panel, 0.85F), style(3));
  out.text(area, overlay.distance, style.theme.text, Font::small, Side::middle);
}

/// The further values of a pin on a shared chart, in lines from `first`, its first value's tag, as far as there is
/// room.
void paint_more_values(Surface& out, const Flag& flag, const Area& first, const Area& plot) {
  const Style& style = out.style();
  const float x = at(plot.left, flag.x);
  const float width = std::min(style(640), static_cast<float>(flag.room - 1));
  const bool goes_left = x + width > plot.right && flag.room == INT32_MAX;
  Area tag = first;
  float taken = goes_left ? x - first.left : first.right - x;
  for (const auto& [color, text] : flag.more) {
    const float size = out.width_of(text, Font::small) + style(12);
    if (taken + size > width) {
      tag = {0, tag.bottom + 1, 0, tag.bottom + 1 + tag.height()};
      taken = 0;
    }
    if (size > width || tag.bottom > at(plot.top, flag.top + flag.height) + style(6)) return;
    tag.left = goes_left ? x - taken - size : x + taken + 1;
    tag.right = tag.left + size - 1;
    taken += size;
    paint_tag(out, tag, text, color);
  }
}

}  // namespace

/// The two markers' tags point away from each other, so both show however close they are. A tag that would cover a
/// bookmark's title goes under that title.
Area marker_area(Surface& out, const Overlay& overlay, const Flag& flag, const TimelineAreas& areas) {
  const Style& style = out.style();
  const Area lane = lane_of(style, areas);
  const bool is_left = overlay.range_left == overlay.range_right ? flag.index == 0 : flag.x == overlay.range_left;
  const float x = at(lane.left, flag.x);
  const float left = std::max(std::min(is_left ? x + 1 - style(18) : x, lane.right - style(18)), lane.left);
  const float down = meets_bookmark(out, overlay, areas, left + 1, left + style(18) - 1) ? lane.height() : 0;
  return {left, lane.top + down, left + style(18), lane.bottom + down};
}

Area bookmark_area(Surface& out, const Flag& flag, const TimelineAreas& areas) {
  return tag_area(out, lane_of(out.style(), areas), flag);
}

Area pin_area(Surface& out, const Flag& flag, const TimelineAreas& areas) {
  const Style& style = out.style();
  const float top = at(areas.plot.top, flag.top);
  return tag_area(out, {areas.plot.left, top, areas.plot.right, top + style(18)}, flag);
}

void paint_marks(Surface& out, const Scene& scene, const TimelineAreas& areas) {
  const Style& style = out.style();
  const Area& plot = areas.plot;
  paint_range(out, scene.overlay, areas);
  for (const Flag& flag : scene.overlay.endings) {
    const Area area = bookmark_area(out, flag, areas);
    out.fill({at(plot.left, flag.x), area.bottom - style(3), at(plot.left, flag.x + 1), plot.bottom},
             ink(flag.color, 0.5F));
    paint_tag(out, area, flag.text, flag.color);
  }
  for (const Flag& flag : scene.overlay.bookmarks) {
    const Area area = bookmark_area(out, flag, areas);
    out.fill({at(plot.left, flag.x), area.bottom - style(3), at(plot.left, flag.x + 1), plot.bottom},
             ink(flag.color, 0.8F));
    paint_tag(out, area, flag.text, flag.color);
  }
  paint_markers(out, scene.overlay, areas);
  paint_distance(out, scene.overlay, areas);

  const Surface::Clip clip(out, plot);
  for (const Flag& flag : scene.overlay.ending_lines) {
    const float right = at(plot.left, flag.x + 1);
    out.fill({right - style(3), at(plot.top, flag.top), right, at(plot.top, flag.top + flag.height)}, ink(flag.color));
  }
  for (const Flag& flag : scene.overlay.pins) {
    out.fill({at(plot.left, flag.x), at(plot.top, flag.top + 3), at(plot.left, flag.x + 1),
              at(plot.top, flag.top + flag.height)},
             ink(flag.color));
    const Area first = pin_area(out, flag, areas);
    paint_tag(out, first, flag.text, flag.color);
    paint_more_values(out, flag, first, plot);
  }
}

}  // namespace kymo::viewer
