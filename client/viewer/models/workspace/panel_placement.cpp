#include "client/viewer/models/workspace/panel_placement.hpp"

#include <algorithm>
#include <numeric>

namespace kymo::viewer {
namespace {

/// Divides a window's area among the nodes of its layout.
class Placer {
 public:
  Placer(PanelPlacement& placement, const PlacementOptions& options) : placement_(placement), options_(options) {}

  [[nodiscard]] bool shows(const PanelNode& node) const {
    if (node.kind == PanelNode::Kind::timeline) return true;
    if (node.is_split())
      return std::any_of(node.parts.begin(), node.parts.end(), [&](const PanelNode& part) { return shows(part); });
    const bool has_others = node.front({true, options_.hidden.others}).has_value();
    return has_others || (node.front(options_.hidden) && options_.has_details && !options_.enlarges_panels);
  }

  /// `is_in_block` says that an ancestor is already without the timeline.
  void place(const PanelNode& node, const Area& area, bool is_in_block) {
    const bool is_block = !node.has_timeline();
    if (is_block && !is_in_block && follows_scope(node) &&
        (!placement_.scope_area || area.width() > placement_.scope_area->width()))
      placement_.scope_area = area;
    if (node.is_split()) return place_parts(node, area, is_block);
    if (!is_block) {
      placement_.timeline = area;
    } else if (const std::optional<PanelKind> front = node.front(options_.hidden)) {
      PlacedGroup& group = placement_.groups.emplace_back(PlacedGroup{area, node.tabs, *front});
      std::erase_if(group.tabs, [&](PanelKind panel) { return options_.hidden.contains(panel); });
    }
  }

 private:
  using Part = PlacedDivider::Part;

  static constexpr float kGap = PanelPlacement::kDividerWidth;
  static constexpr float kLeastGroupWidth = 220;
  static constexpr float kLeastGroupHeight = 130;
  static constexpr float kLeastTimelineWidth = 560;
  static constexpr float kUsualTimelineHeight = 260;
  static constexpr float kLeastTimelineHeight = 120;

  [[nodiscard]] bool follows_scope(const PanelNode& node) const {
    for (const PanelNode* group : node.groups()) {
      for (const PanelKind panel : group->tabs) {
        if (!options_.hidden.contains(panel) && panel_traits(panel).follows != PanelTraits::Follows::nothing)
          return true;
      }
    }
    return false;
  }

  /// The least width or height of a node that has no timeline.
  [[nodiscard]] float least_of(const PanelNode& node, bool is_width) const {
    if (!node.is_split()) return is_width ? kLeastGroupWidth : kLeastGroupHeight;
    const bool adds_up = (node.kind == PanelNode::Kind::row) == is_width;
    float least = adds_up ? -kGap : 0;
    for (const PanelNode& part : node.parts) {
      if (!shows(part)) continue;
      least = adds_up ? least + kGap + least_of(part, is_width) : std::max(least, least_of(part, is_width));
    }
    return least;
  }

  static float total_of(const std::vector<Part>& parts, float Part::*field) {
    return std::accumulate(parts.begin(), parts.end(), 0.0F,
                           [&](float total, const Part& part) { return total + part.*field; });
  }

  /// Scales the lengths so that they add up to `room`. None goes below its least, unless all must.
  static void share(std::vector<Part>& parts, float room) {
    if (const float least = total_of(parts, &Part::least); least >= room) {
      for (Part& part : parts) part.length = part.least * std::max(room, 0.0F) / least;
      return;
    }
    std::vector<Part*> by_slack;
    by_slack.reserve(parts.size());
    for (Part& part : parts) by_slack.push_back(&part);
    std::sort(by_slack.begin(), by_slack.end(), [](const Part* left, const Part* right) {
      return left->length / left->least < right->length / right->least;
    });
    float wanted = total_of(parts, &Part::length);
    for (Part* part : by_slack) {
      const float length = std::max(part->length * room / wanted, part->least);
      wanted -= part->length;
      room -= part->length = length;
    }
  }

  /// The lengths of the parts that show in `room`, in their order.
  [[nodiscard]] std::vector<Part> lengths_of(const PanelNode& node, float room) const {
    const bool is_row = node.kind == PanelNode::Kind::row;
    std::vector<Part> parts;
    std::optional<Part> timeline;
    for (size_t index = 0; index < node.parts.size(); ++index) {
      const PanelNode& part = node.parts[index];
      if (part.has_timeline()) {
        timeline = Part{index, 0, is_row ? kLeastTimelineWidth : kUsualTimelineHeight};
      } else if (shows(part)) {
        parts.push_back({index, part.size, least_of(part, is_row)});
      }
    }
    const auto gaps = [&] { return kGap * static_cast<float>(parts.size()); };
    if (!timeline) {
      share(parts, room - gaps() + kGap);
      return parts;
    }
    const float smallest = is_row ? kLeastTimelineWidth : kLeastTimelineHeight;
    while (!parts.empty() && total_of(parts, &Part::least) + gaps() + smallest > room) parts.pop_back();
    room -= gaps();
    for (Part& part : parts) part.length = std::max(part.length, part.least);
    const float usual =
        std::max(std::min(total_of(parts, &Part::length), room - timeline->least), total_of(parts, &Part::least));
    if (!parts.empty()) share(parts, options_.enlarges_panels ? room - smallest : usual);
    timeline->length = room - total_of(parts, &Part::length);
    parts.insert(
        std::find_if(parts.begin(), parts.end(), [&](const Part& part) { return part.index > timeline->index; }),
        *timeline);
    return parts;
  }

  void place_parts(const PanelNode& node, const Area& area, bool is_block) {
    const bool is_row = node.kind == PanelNode::Kind::row;
    const float scale = options_.scale;
    const std::vector<Part> parts = lengths_of(node, (is_row ? area.width() : area.height()) / scale);
    const float end = is_row ? area.right : area.bottom;
    float edge = is_row ? area.left : area.top;
    // The next slice of the area, in whole pixels.
    const auto take = [&](float length) {
      const float from = std::min(std::round(edge), end);
      const float to = std::min(std::round(edge += length * scale), end);
      return is_row ? Area{from, area.top, to, area.bottom} : Area{area.left, from, area.right, to};
    };
    for (size_t index = 0; index < parts.size(); ++index) {
      if (index != 0) placement_.dividers.push_back({take(kGap), is_row, path_, parts, index - 1});
      path_.push_back(parts[index].index);
      place(node.parts[parts[index].index], take(parts[index].length), is_block);
      path_.pop_back();
    }
  }

  PanelPlacement& placement_;
  const PlacementOptions& options_;
  std::vector<size_t> path_;
};

/// The side of `area` that `point` is nearest to, and its distance from there as a share of the width or height.
std::pair<PanelPlace::Where, float> nearest_side(const Area& area, PixelPoint point, bool allows_above) {
  using enum PanelPlace::Where;
  const float across = (point.x - area.left) / area.width();
  const float down = (point.y - area.top) / area.height();
  const std::pair<PanelPlace::Where, float> sides[] = {
      {left, across}, {right, 1 - across}, {below, 1 - down}, {above, allows_above ? down : 1}};
  return *std::min_element(std::begin(sides), std::end(sides),
                           [](const auto& one, const auto& other) { return one.second < other.second; });
}

/// The strip along one side of `area`. It takes at most half of the area, and at most `width` or `height`.
Area strip_along(Area area, PanelPlace::Where where, float width, float height) {
  width = std::floor(std::min(width, area.width() / 2));
  height = std::floor(std::min(height, area.height() / 2));
  if (where == PanelPlace::Where::left) area.right = area.left + width;
  if (where == PanelPlace::Where::right) area.left = area.right - width;
  if (where == PanelPlace::Where::above) area.bottom = area.top + height;
  if (where == PanelPlace::Where::below) area.top = area.bottom - height;
  return area;
}

DropTarget drop_among_tabs(const PlacedGroup& group, float x) {
  DropTarget target{{.group = group.front}, group.area};
  for (const auto& [panel, tab] : group.drawn_tabs) {
    const bool goes_before = x < (tab.left + tab.right) / 2;
    const float edge = goes_before ? tab.left : tab.right;
    target.marker = Area{edge - 1, tab.top, edge + 1, tab.bottom};
    if (!goes_before) continue;
    target.place.before = panel;
    break;
  }
  return target;
}

}  // namespace

PanelPlacement::PanelPlacement(const PanelWindow& layout, const Area& whole, const PlacementOptions& options)
    : window(layout.id), all(whole), scale(options.scale) {
  Placer placer(*this, options);
  if (placer.shows(layout.root)) placer.place(layout.root, whole, false);
}

void PanelPlacement::make_room_for_scope(float bottom) {
  const auto lower = [&](Area& area) {
    if (scope_area && scope_area->contains(PixelPoint{area.left, area.top}))
      area.top = std::min(std::max(area.top, bottom), area.bottom);
  };
  for (PlacedGroup& group : groups) lower(group.area);
  for (PlacedDivider& divider : dividers) lower(divider.area);
}

void drag_divider(PanelNode& root, const PlacedDivider& divider, float distance) {
  // A command may have changed the layout since it was placed.
  PanelNode* node = &root;
  for (const size_t index : divider.path) {
    if (index >= node->parts.size()) return;
    node = &node->parts[index];
  }
  if (divider.parts.back().index >= node->parts.size()) return;
  std::vector<PlacedDivider::Part> parts = divider.parts;
  PlacedDivider::Part& first = parts[divider.before];
  PlacedDivider::Part& second = parts[divider.before + 1];
  distance =
      std::clamp(distance, std::min(first.least - first.length, 0.0F), std::max(second.length - second.least, 0.0F));
  first.length += distance;
  second.length -= distance;
  for (const PlacedDivider::Part& part : parts)
    node->parts[part.index].size = std::clamp(std::round(part.length), 1.0F, PanelNode::kGreatestSize);
}

std::optional<DropTarget> drop_target_at(const PanelPlacement& placement, PixelPoint point) {
  using enum PanelPlace::Where;
  constexpr float kWindowEdge = 18;
  constexpr float kSideShare = 0.25F;
  const Area& all = placement.all;
  const float scale = placement.scale;
  if (!all.contains(point)) return std::nullopt;
  const auto group = std::find_if(placement.groups.begin(), placement.groups.end(),
                                  [&](const PlacedGroup& each) { return each.area.contains(point); });
  const bool is_in_group = group != placement.groups.end();
  if (is_in_group && point.y < group->area.top + PanelPlacement::kTabsHeight * scale)
    return drop_among_tabs(*group, point.x);

  const auto beside = [&](PanelPlace::Anchor anchor, PanelPlace::Where where, const Area& area) {
    return DropTarget{{.anchor = anchor, .where = where, .window = placement.window},
                      strip_along(area, where, PanelNode::kSideWidth * scale, PanelNode::kLowerHeight * scale)};
  };
  for (const PanelPlace::Where where : {left, right, below}) {
    if (strip_along(all, where, kWindowEdge * scale, kWindowEdge * scale).contains(point))
      return beside(PanelPlace::Anchor::window, where, all);
  }
  if (placement.timeline && placement.timeline->contains(point))
    return beside(PanelPlace::Anchor::timeline, nearest_side(*placement.timeline, point, false).first,
                  *placement.timeline);
  if (!is_in_group) return std::nullopt;
  Area body = group->area;
  body.top += PanelPlacement::kTabsHeight * scale;
  const auto [side, share] = nearest_side(body, point, true);
  const PanelPlace::Where where = share < kSideShare ? side : inside;
  return DropTarget{{.where = where, .group = group->front},
                    strip_along(group->area, where, all.width(), all.height())};
}

}  // namespace kymo::viewer
