#include "client/viewer/paint/label_areas.hpp"

#include <algorithm>

namespace kymo::viewer {
namespace {

/// A part of a line, as shares of its length.
using LinePart = std::pair<float, float>;

/// Narrows `part` to where a coordinate that goes from `from` to `to` lies between `least` and `most`.
LinePart narrowed(LinePart part, float from, float to, float least, float most) {
  if (from == to) return from >= least && from <= most ? part : LinePart(1, 0);
  const float one = (least - from) / (to - from);
  const float other = (most - from) / (to - from);
  return {std::max(part.first, std::min(one, other)), std::min(part.second, std::max(one, other))};
}

}  // namespace

Area LabelAreas::place(Area label, float right) {
  const auto is_in_the_way = [&](const Area& each) {
    return each.left < std::min(label.right, right) && each.right > label.left && each.top < label.bottom &&
           each.bottom > label.top;
  };
  for (auto found = obstacles_.begin(); (found = std::ranges::find_if(obstacles_, is_in_the_way)) != obstacles_.end();)
    label = {found->right, label.top, found->right + label.width(), label.bottom};
  label.right = std::min(label.right, right);
  if (label.width() > 0) labels_.push_back(label);
  return label;
}

std::vector<std::pair<PixelPoint, PixelPoint>> LabelAreas::clear_parts(PixelPoint from, PixelPoint to) const {
  constexpr float kMargin = 2;
  std::vector<LinePart> gaps{{1, 1}};
  for (const Area& label : labels_) {
    const LinePart gap = narrowed(narrowed({0, 1}, from.x, to.x, label.left - kMargin, label.right + kMargin), from.y,
                                  to.y, label.top, label.bottom);
    if (gap.first < gap.second) gaps.push_back(gap);
  }
  std::ranges::sort(gaps);
  const auto point_at = [&](float share) {
    return PixelPoint{std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
  };
  std::vector<std::pair<PixelPoint, PixelPoint>> parts;
  float reached = 0;
  for (const auto& [start, end] : gaps) {
    if (start > reached) parts.emplace_back(point_at(reached), point_at(start));
    reached = std::max(reached, end);
  }
  return parts;
}

}  // namespace kymo::viewer
