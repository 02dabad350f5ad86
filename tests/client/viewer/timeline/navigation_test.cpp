// Moving through zones, frames and earlier views, the overview, and the timeline's marks.
#include "client/viewer/timeline/navigation.hpp"

#include <doctest/doctest.h>

#include <bit>

#include "tests/support/queries.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("navigation");

namespace {

/// Adds 100 frames of 1000 ns, except that the 30th takes 5000 ns and the 70th 3000 ns. Each has a zone "update", which
/// contains "first" and "second".
void add_game(StreamBuilder& builder) {
  Nanos time = 0;
  for (int frame = 1; frame <= 100; ++frame) {
    const Nanos length = frame == 30 ? 5000 : frame == 70 ? 3000 : 1000;
    builder.frame(0, time);
    builder.counter(0, "number", frame, time);
    builder.begin(0, "update", time);
    builder.begin(0, "first", time);
    builder.end(0, time + 300);
    builder.begin(0, "second", time + 300);
    builder.end(0, time + length - 200);
    builder.end(0, time + length - 200);
    builder.flush(0);
    time += length;
  }
  builder.frame(0, time);
  builder.finish(time);
}

struct FramesFixture : TimelineFixture {
  FramesFixture() {
    add_game(builder);
    refresh();
  }
  std::string selected() {
    const Description& description = refresh().selected.value().description;
    return description.title + " at " + std::to_string(description.span.from);
  }
};

}  // namespace

TEST_CASE_FIXTURE(FramesFixture, "keys walk to a zone's child, neighbours and parent, and stop at the ends") {
  timeline.select_at({timeline.view().x_of(31'000), y_of("thread 0")});
  const auto walk = [&](Relative relative) {
    walk_to(timeline, relative);
    return selected();
  };
  CHECK(walk(Relative::parent) == "update at 29000");
  CHECK(walk(Relative::first_child) == "first at 29000");
  CHECK(walk(Relative::first_child) == "first at 29000");
  CHECK(walk(Relative::next) == "second at 29300");
  CHECK(walk(Relative::next) == "first at 34000");
  CHECK(walk(Relative::previous) == "second at 29300");
  CHECK(walk(Relative::parent) == "update at 29000");

  timeline.selector().zoom_to_selection();
  refresh();
  const double scale = timeline.view().scale();
  for (int step = 0; step < 200; ++step) walk_to(timeline, Relative::next);
  CHECK(selected() == "update at 105000");
  CHECK(timeline.view().column_of(105'000));
  CHECK(timeline.view().scale() == scale);
}

TEST_CASE_FIXTURE(FramesFixture, "frames are stepped through, all or only the slow ones") {
  go_to_time(timeline, 0);
  go_to_next_slow_frame(timeline);
  CHECK(selected() == "frame #30 at 29000");
  step_frame(timeline, 1);
  CHECK(selected() == "frame #31 at 34000");
  step_frame(timeline, -1);
  go_to_next_slow_frame(timeline);
  CHECK(selected() == "frame #70 at 73000");
  go_to_next_slow_frame(timeline);
  CHECK(selected() == "frame #70 at 73000");

  timeline.set_budget(500);
  go_to_next_slow_frame(timeline);
  CHECK(selected() == "frame #71 at 76000");
}

TEST_CASE_FIXTURE(FramesFixture,
                  "the overview shows depth, frames, the view and bookmarks, and a click goes to a frame") {
  timeline.resize(kWidth, 600, 1, 60);
  timeline.marks().put_bookmark({53'000, "half way", 1});
  timeline.show({53'000, 106'000}, 0);
  const Scene& scene = refresh();
  CHECK(scene.view_left == doctest::Approx(500).epsilon(0.01));
  CHECK(scene.view_right == doctest::Approx(990).epsilon(0.01));
  CHECK(std::abs(scene.overview_overlay.bookmarks.at(0).x - 500) <= 1);
  CHECK(scene.overview.list.budget_lines.size() == 1);

  REQUIRE(scene.overview.list.strips.at(1).kind == StripKind::bars);
  const auto depth_at = [&](Nanos time) {
    return std::bit_cast<float>(
        scene.overview.list.texels.at(kWidth + scene.overview.view.column_of(time).value()).first);
  };
  CHECK(depth_at(31'000) == doctest::Approx(1).epsilon(0.01));
  CHECK(depth_at(33'900) < 0.5);

  go_to_overview_frame(timeline, scene.overview.view.x_of(74'000));
  CHECK(selected() == "frame #70 at 73000");
}

TEST_CASE_FIXTURE(FramesFixture, "back and forward revisit views, and a new move ends the way forward") {
  const TimeView whole = timeline.view();
  timeline.show({1000, 2000}, 0);
  const TimeView first = timeline.view();
  set_span(timeline, 100);
  const TimeView second = timeline.view();
  CHECK(refresh().span_label == "100 ns");
  for (const auto& [direction, view] :
       {std::pair{-1, first}, {-1, whole}, {-1, whole}, {1, first}, {1, second}, {-1, first}}) {
    timeline.viewport().revisit(direction);
    CHECK(timeline.view() == view);
  }
  timeline.viewport().pan(10);
  CHECK_FALSE(timeline.viewport().history().can_go(1));

  ViewHistory history;
  for (const Nanos time : {1000, 1100, 1200, 3000}) history.leave(whole, false, time * kMillisecond);
  int steps = 0;
  for (TimeView view; history.can_go(-1); ++steps) history.go(-1, view);
  CHECK(steps == 2);
}

TEST_CASE_FIXTURE(FramesFixture, "marks snap to edges that are near, and show where they are") {
  timeline.show({28'000, 36'000}, 0);
  refresh();
  const auto snap = [&](Nanos time, int y) { return timeline.cursor().snap({timeline.view().x_of(time), y}); };
  CHECK(snap(29'330, y_of("thread 0", 1)) == 29'300);
  CHECK(snap(33'830, y_of("thread 0")) == 33'800);
  CHECK(snap(33'970, y_of("frame")) == 34'000);
  CHECK(std::abs(snap(29'330, y_of("thread 0")) - 29'330) <= 8);

  timeline.marks().set_markers(33'800, 29'300);
  timeline.add_pin({timeline.view().x_of(35'500), y_of("number")});
  timeline.add_pin({100, y_of("thread 0")});
  const Overlay& overlay = refresh().overlay;
  CHECK(overlay.distance == "4.500 µs");
  CHECK(overlay.range_right == 725);
  REQUIRE(overlay.pins.size() == 1);
  CHECK(overlay.pins[0].text == "32");

  zoom_to_markers(timeline);
  CHECK(timeline.view().x_of(29'300) == doctest::Approx(50));
}

TEST_CASE_FIXTURE(FramesFixture, "bookmarks keep their order, and every change can be undone") {
  Marks& marks = timeline.marks();
  marks.put_bookmark({9000, "later", 1});
  marks.put_bookmark({2000, "earlier", 2});
  marks.set_markers(1, 2);
  marks.set_markers(1, 3, true);
  marks.put_bookmark({9000, "renamed", 3}, 1);
  const Annotations all = marks.now();
  CHECK(all.bookmarks == std::vector<Bookmark>{{2000, "earlier", 2}, {9000, "renamed", 3}});

  go_to_time(timeline, 0);
  for (const auto& [direction, time] : {std::pair{1, 2000}, {1, 9000}, {1, 9000}, {-1, 2000}}) {
    go_to_bookmark(timeline, direction);
    CHECK(timeline.caret() == time);
  }

  int steps = 0;
  for (; marks.can_undo(); ++steps) marks.undo();
  CHECK(steps == 4);
  CHECK(marks.is_saved());
  while (marks.can_redo()) marks.redo();
  CHECK(marks.now() == all);
}

TEST_CASE_FIXTURE(FramesFixture, "annotations are saved with a capture, and appending them cannot damage it") {
  const Folder folder;
  const std::string path = folder / "file";
  const Annotations first{{5, std::nullopt}, {{7, "a\n\xff", 0xffffff}}, {{9, 0, "number"}}};
  const Annotations second{{}, {{8, "second", 1}}, {}};
  Result<FileStamp> stamp = save_capture(live.capture, live.capture.snapshot()->bytes, first, path);
  REQUIRE(stamp.ok());
  CHECK(must_open(path)->snapshot()->annotations == first);
  CHECK(must_open(path)->whole_file == *stamp);

  const std::string before = read_file(path);
  REQUIRE(append_annotations(path, *stamp, second).ok());
  const std::string after = read_file(path);
  CHECK(after.starts_with(before));
  CHECK(must_open(path)->snapshot()->annotations == second);
  CHECK(must_open(path)->whole_file.has_value());
  CHECK(info(path).warnings == "");
  CHECK(contains(append_annotations(path, *stamp, first).error().message, "has changed"));
  CHECK(read_file(path) == after);

  write_file(path, after.substr(0, after.size() - 1));
  CHECK(must_open(path)->snapshot()->annotations == first);
  CHECK_FALSE(must_open(path)->whole_file);
  CHECK(info(path).zones == 300);
}
