// The rectangles of a layout, and the drags of dividers and tabs.
#include <doctest/doctest.h>

#include <random>

#include "client/viewer/models/workspace/panel_placement.hpp"
#include "client/viewer/settings/json.hpp"

using namespace kymo;
using namespace kymo::viewer;

TEST_SUITE_BEGIN("workspace");

namespace {

constexpr Area kFullScreen{0, 0, 1920, 980};

std::vector<Area> areas_of(const PanelPlacement& placement) {
  std::vector<Area> areas;
  if (placement.timeline) areas.push_back(*placement.timeline);
  for (const PlacedGroup& group : placement.groups) areas.push_back(group.area);
  for (const PlacedDivider& divider : placement.dividers) areas.push_back(divider.area);
  return areas;
}

/// Whether the areas cover the whole, and no two overlap.
bool tiles(const std::vector<Area>& areas, const Area& whole) {
  double covered = 0;
  for (const Area& area : areas) {
    if (area.width() < 0 || area.height() < 0 || area.right > whole.right || area.bottom > whole.bottom) return false;
    covered += area.width() * area.height();
    for (const Area& other : areas) {
      if (&other != &area && std::min(area.right, other.right) > std::max(area.left, other.left) &&
          std::min(area.bottom, other.bottom) > std::max(area.top, other.top))
        return false;
    }
  }
  return covered == whole.width() * whole.height();
}

}  // namespace

TEST_CASE("an empty side panel takes no room, and the timeline has priority") {
  const PanelWindow window = preset_layout(Preset::frames).windows[0];
  const PanelPlacement empty(window, kFullScreen, {.has_details = false});
  CHECK(empty.timeline->width() == 1920);
  CHECK(empty.timeline->height() >= 980 - 250);
  CHECK(empty.scope_area->width() == 1920);
  const PanelPlacement selected(window, kFullScreen, {});
  CHECK(selected.timeline->width() == 1920 - 305);
  CHECK(selected.groups.back().area.left == empty.groups.back().area.left);

  CHECK(PanelPlacement(window, kFullScreen, {.enlarges_panels = true}).timeline->height() == 120);
  CHECK(PanelPlacement(window, kFullScreen, {.hidden = {true, true}}).timeline->height() == 980);
  CHECK(PanelPlacement(window, {0, 0, 1920, 450}, {}).timeline->height() == 260);
  CHECK(PanelPlacement(window, {0, 0, 640, 240}, {}).groups.empty());
  CHECK(PanelPlacement(window, {0, 0, 3840, 1960}, {.scale = 2}).timeline->width() == 2 * selected.timeline->width());
}

TEST_CASE("a divider follows the pointer, moves no other, and stops at the least size") {
  PanelWindow window = preset_layout(Preset::sampling).windows[0];
  const auto place = [&] { return PanelPlacement(window, kFullScreen, {.has_details = false}); };
  const PanelPlacement before = place();
  REQUIRE(before.dividers.size() == 3);
  drag_divider(window.root, before.dividers[0], -100);
  drag_divider(window.root, before.dividers[1], 60);
  CHECK(place().dividers[0].area.top == before.dividers[0].area.top - 100);
  CHECK(std::abs(place().dividers[1].area.left - before.dividers[1].area.left - 60) <= 1);
  CHECK(std::abs(place().dividers[2].area.left - before.dividers[2].area.left) <= 1);
  drag_divider(window.root, place().dividers[2], 5000);
  CHECK(place().groups.back().area.width() == 220);
}

TEST_CASE("a drop goes among tabs, into or beside a group, or along the timeline or the window") {
  using enum PanelPlace::Where;
  using enum PanelPlace::Anchor;
  PanelPlacement placement(preset_layout(Preset::sampling).windows[0], kFullScreen, {.has_details = false});
  PlacedGroup& middle = placement.groups[1];
  const Area area = middle.area;
  middle.drawn_tabs = {{PanelKind::flame, {area.left, area.top, area.left + 90, area.top + 28}}};
  const auto at = [&](float x, float y) { return drop_target_at(placement, {x, y}).value().place; };
  CHECK(at(area.left + 20, area.top + 9) == PanelPlace{.group = PanelKind::flame, .before = PanelKind::flame});
  CHECK(at(area.left + 80, area.top + 9) == PanelPlace{.group = PanelKind::flame});
  CHECK(at(area.left + 300, area.top + 200) == PanelPlace{.group = PanelKind::flame});
  CHECK(at(area.right - 30, area.top + 200) == PanelPlace{group, right, PanelKind::flame});
  CHECK(at(area.left + 300, area.bottom - 30) == PanelPlace{group, below, PanelKind::flame});
  CHECK(at(1800, 200) == PanelPlace{timeline, right});
  CHECK(at(960, 500) == PanelPlace{timeline, below});
  CHECK(at(1915, 200) == PanelPlace{window, right});
  CHECK_FALSE(drop_target_at(placement, {1930, 200}));
}

TEST_CASE("after any moves, a layout needs no repair, is stored whole, and tiles its windows") {
  std::mt19937 random(7);
  const auto below = [&](size_t count) { return random() % count; };
  Preferences it;
  for (int step = 0; step < 1500; ++step) {
    const auto panel = static_cast<PanelKind>(below(kPanelCount));
    const WindowId window = it.layout().windows[below(it.layout().windows.size())].id;
    switch (below(10)) {
      case 0: it.close(panel); break;
      case 1: it.move_to_new_window(panel); break;
      case 2: it.close_window(window); break;
      case 3: it.show(panel); break;
      default:
        it.move(panel, {static_cast<PanelPlace::Anchor>(below(3)), static_cast<PanelPlace::Where>(below(5)),
                        static_cast<PanelKind>(below(kPanelCount)), window});
    }
    const std::string outline = outline_of(it.layout());
    CAPTURE(outline);
    PanelLayout repaired = it.layout();
    repaired.repair();
    REQUIRE(outline_of(repaired) == outline);
    if (step % 100 == 0) REQUIRE(read_preferences(change_preferences("", {}, it))->layout() == repaired);
    const Area whole{0, 0, static_cast<float>(640 + below(2000)), static_cast<float>(300 + below(1000))};
    for (const PanelWindow& each : it.layout().windows)
      REQUIRE(tiles(areas_of(PanelPlacement(each, whole, {.scale = step % 2 == 0 ? 1 : 1.25F})), whole));
  }
}
