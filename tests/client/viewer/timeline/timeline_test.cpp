// The timeline's view, selection and caret, on saved and live captures.
#include "client/viewer/timeline/timeline.hpp"

#include <doctest/doctest.h>

#include "client/capture/executor/loader.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "tests/support/child.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("timeline");

namespace {

void add_two_frames(StreamBuilder& builder) {
  builder.frame(0, 1000);
  builder.begin(0, "update", 1000);
  builder.counter(0, "load", 5, 1100);
  builder.begin(0, "physics", 2000);
  builder.number(0, 42, 2000);
  builder.end(0, 3000);
  builder.end(0, 4000);
  builder.frame(0, 4000);
  builder.counter(0, "load", 9, 5000);
  builder.message(0, "hello\n%s", 6000);
  builder.frame(0, 11'000);
  builder.finish(11'000);
}

}  // namespace

TEST_CASE("zooming keeps the time under the pointer, from decades down to nanoseconds") {
  const Nanos target = 1'700'000'000 * kSecond + 123;
  TimeView view;
  view.resize(kWidth);
  view.show({target - 1000 * kSecond, target + 3000 * kSecond}, 0);
  for (int step = 0; step < 200; ++step) {
    const double x = view.x_of(target);
    view.zoom(x, 1.35);
    REQUIRE(std::abs(view.x_of(target) - x) < 0.01);
  }
  CHECK(view.scale() == TimeView::kLeastScale);
  CHECK(view.x_of(target + 1) - view.x_of(target) == doctest::Approx(100));
  CHECK(view.time_at(view.x_of(target) + 50) == target);
}

TEST_CASE("the view cannot lose the capture") {
  TimelineFixture it;
  add_two_frames(it.builder);
  it.refresh();
  const TimeView whole = it.timeline.view();
  it.timeline.zoom(500, 100);
  it.timeline.viewport().pan(1e12);
  CHECK(it.timeline.view().x_of(11'000) == doctest::Approx(990));
  it.timeline.zoom(0, 1e-12);
  CHECK(it.timeline.view() == whole);
}

TEST_CASE("tracks, labels, tooltips and the selection") {
  TimelineFixture it;
  add_two_frames(it.builder);
  const Scene& scene = it.refresh();
  CHECK(scene.list.headers.size() == 4);
  CHECK(it.labels() == "update;physics;");

  it.timeline.select_at({it.timeline.view().x_of(2500), it.y_of("thread 0", 1)});
  it.timeline.point_at({{it.timeline.view().x_of(6000) + 2, it.y_of("messages")}});
  it.refresh();
  CHECK(scene.selected.value().description.title == "physics");
  CHECK(scene.selected->description.facts[0].value == "1.000 µs");
  CHECK(scene.selected->description.facts.back().value == "42");
  CHECK(scene.selected->description.location == "file.cpp:7");
  CHECK(scene.hovered.value().description.notes == std::vector<std::string>{"hello\\n%s"});

  it.timeline.select_at({it.timeline.view().x_of(1500), it.y_of("thread 0")});
  it.refresh();
  CHECK(scene.selected.value().description.facts[1].value == "2.000 µs");  // self time

  go_to_slowest_frame(it.timeline);
  it.refresh();
  CHECK(scene.selected.value().description.span == Range{4000, 11'000});
}

TEST_CASE("the slowest frame may be the one that hangs, but is never a gap") {
  TimelineFixture it;
  for (const Nanos time : {0, 100, 300}) it.builder.frame(0, time);
  it.builder.flush(0);
  it.builder.frame(0, 5000);
  it.builder.flush(0, true);
  for (const Nanos time : {5100, 5200}) it.builder.frame(0, time);
  for (const auto& [end, slowest] : {std::pair{5250, Range{100, 300}}, {9000, {5200, 9000}}}) {
    it.builder.progress(end);
    it.refresh();
    go_to_slowest_frame(it.timeline);
    CHECK(it.refresh().selected.value().description.span == slowest);
  }

  it.timeline.show({0, 9000}, 0);
  const DisplayList& list = it.refresh().list;
  REQUIRE(list.strips.back().kind == StripKind::notes);
  const auto is_gap = [&](Nanos time) {
    return std::span(list.texels).last(kWidth)[it.timeline.view().column_of(time).value()].second == Texel::kGap;
  };
  CHECK((is_gap(310) && is_gap(4990)));
  CHECK_FALSE((is_gap(280) || is_gap(5020)));
}

TEST_CASE("messages in one column are all shown") {
  TimelineFixture it;
  for (const char* text : {"first", "second"}) it.builder.message(0, text, 0);
  it.builder.finish(kSecond);
  it.refresh();
  it.timeline.select_at({it.timeline.view().x_of(0), it.y_of("messages")});
  CHECK(it.refresh().selected.value().description.notes == std::vector<std::string>{"first", "second"});
}

TEST_CASE("the caret reads each stack and value") {
  TimelineFixture it;
  add_two_frames(it.builder);
  it.refresh();
  const auto read_at = [&](Nanos time) {
    it.timeline.scrub(it.timeline.view().x_of(time));
    std::string all;
    for (const TrackReadout& readout : it.refresh().readouts) {
      for (const ReadoutRow& reading : readout.readings) all += reading.text + ";";
    }
    return all;
  };
  CHECK(read_at(1050) == "#1;update;");
  CHECK(read_at(2500) == "#1;update;physics;5;");
  CHECK(read_at(7000) == "#2;9;");
}

TEST_CASE("a live view follows until it is moved, and a paused one stands still") {
  TimelineFixture it(true);
  const auto advance_to = [&](Nanos time) {
    it.builder.progress(time);
    return it.refresh().snapshot->end;
  };
  it.builder.begin(0, "open", 0);
  advance_to(10 * kSecond);
  CHECK(it.timeline.view().x_of(10 * kSecond) == doctest::Approx(990).epsilon(0.002));
  CHECK(it.labels() == "open;");
  CHECK((it.timeline.scene().list.texels[985].second & Texel::kAlert) != 0);

  it.timeline.viewport().pan(-100);
  const TimeView moved = it.timeline.view();
  advance_to(11 * kSecond);
  CHECK(it.timeline.view() == moved);

  it.timeline.follow();
  advance_to(12 * kSecond);
  CHECK(it.timeline.view().x_of(12 * kSecond) == doctest::Approx(990).epsilon(0.002));

  it.timeline.select_at({900, it.y_of("thread 0")});
  it.timeline.set_paused(true);
  CHECK(advance_to(13 * kSecond) == 12 * kSecond);
  it.timeline.set_paused(false);
  CHECK(advance_to(14 * kSecond) == 14 * kSecond);
  CHECK(it.timeline.scene().selected.value().description.facts[0].value == "14.00 s so far");
}

TEST_CASE("a view that does not wait arrives at the same picture") {
  TimelineFixture it;
  it.builder.finish(add_random_events(it.builder, 2, 200'000, 0));
  it.live.catch_up(it.builder.bytes());
  Loader loader([] {});
  Timeline eager(it.live.capture, &loader, false);
  eager.resize(kWidth, 600, 1);
  eager.update();
  CHECK_FALSE(eager.is_settled());
  wait_until("the picture", [&] { return !eager.update() && eager.is_settled(); });

  const auto bytes_of_picture = [](const Scene& scene) {
    return std::string(reinterpret_cast<const char*>(scene.list.texels.data()),
                       scene.list.texels.size() * sizeof(Texel));
  };
  CHECK(eager.scene().list.strips.size() > 4);
  CHECK(bytes_of_picture(eager.scene()) == bytes_of_picture(it.refresh()));
}

TEST_CASE("a live view follows the program's own events, when what is observed from outside is ahead of them") {
  TimelineFixture fixture(true);
  fixture.builder.begin(0, "late", 0);
  fixture.builder.progress(5 * kSecond);
  const auto ahead = std::make_shared<Snapshot>(*fixture.refresh().snapshot);
  ahead->end = 20 * kSecond;
  fixture.live.capture.publish(ahead);
  fixture.timeline.update();
  REQUIRE(fixture.timeline.scene().snapshot == ahead);
  CHECK(fixture.timeline.view().column_of(5 * kSecond).has_value());
  CHECK(fixture.labels() == "late;");
}

TEST_CASE("a selection on an inspector's track stays there when a thread comes") {
  TimelineFixture fixture(true);
  fixture.builder.begin(0, "first", 0);
  fixture.builder.end(0, kSecond);
  fixture.builder.flush(0);
  const auto inspected = std::make_shared<Track>(*fixture.refresh().snapshot->tracks.at(TrackIndex(0)));
  inspected->kind = TrackKind::state;
  inspected->name = "inspected";
  fixture.live.capture.publish_inspectors({inspected});
  fixture.refresh();
  fixture.timeline.select_at({fixture.timeline.view().x_of(kSecond / 2), fixture.y_of("inspected")});
  const uint32_t before = fixture.timeline.selection()->track.track_index();
  const auto grown = std::make_shared<Snapshot>(*fixture.live.capture.own_snapshot());
  grown->tracks.push_back(grown->tracks[TrackIndex(0)]);
  fixture.live.capture.publish(grown);
  fixture.timeline.update();
  const Snapshot& later = *fixture.timeline.scene().snapshot;
  REQUIRE(later.first_inspector > before);
  CHECK(later.tracks.at(fixture.timeline.selection()->track.track_index())->name == "inspected");
}

TEST_CASE("after a jump a mark goes to the selection, until the pointer moves") {
  TimelineFixture fixture;
  fixture.builder.begin(0, "wanted", 4 * kSecond);
  fixture.builder.end(0, 5 * kSecond);
  fixture.builder.finish(10 * kSecond);
  fixture.refresh();
  Timeline& timeline = fixture.timeline;
  timeline.select_at({timeline.view().x_of(4500 * kMillisecond), fixture.y_of("thread 0")});
  timeline.point_at(Timeline::Pointer{600, 400});
  timeline.selector().zoom_to_selection();
  fixture.refresh();
  CHECK(timeline.cursor().time_for_mark() == 4 * kSecond);
  timeline.point_at(Timeline::Pointer{601, 400});
  CHECK(timeline.cursor().time_for_mark() > 4500 * kMillisecond);
}

TEST_CASE("the overview has a scale of its own") {
  TimelineFixture fixture;
  fixture.timeline.resize(kWidth, 600, 1, 72);
  fixture.builder.begin(0, "all", 0);
  fixture.builder.finish(10 * kSecond);
  const std::vector<Tick>& ticks = fixture.refresh().overview.ticks;
  CHECK(std::count_if(ticks.begin(), ticks.end(), [](const Tick& tick) { return tick.label == "4 s"; }) == 1);
}
