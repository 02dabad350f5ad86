// The state of the Over time panel, without a window.
#include <doctest/doctest.h>

#include "client/viewer/models/document/document.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("plot_model");

namespace {

/// 100 frames of 10 ms, each with 64 calls of "blend" of 10 us. Under "character 7" it grows by 2 us in each frame.
std::string save_growing(const std::string& path) {
  StreamBuilder builder(1);
  builder.frame(0, 0);
  for (Nanos frame = 0; frame < 100; ++frame) {
    Nanos time = frame * 10 * kMillisecond;
    for (int character = 0; character < 64; ++character) {
      builder.begin(0, "character " + std::to_string(character), time);
      builder.begin(0, "blend", time += kMicrosecond);
      builder.end(0, time += (character == 7 ? 10 + 2 * frame : 10) * kMicrosecond);
      builder.end(0, time);
    }
    builder.frame(0, (frame + 1) * 10 * kMillisecond);
  }
  builder.finish(kSecond);
  LiveCapture live;
  live.catch_up(builder.bytes());
  return live.save(path);
}

struct OpenedPlot {
  explicit OpenedPlot(const std::string& path) : document(must_open(path), nullptr, path, 20, [] {}) {
    preferences.show(Preferences::Tab::plot);
    timeline.resize(1000, 600, 1);
    settle();
  }

  void settle() {
    wait_until("the plot", [&] { return !document.update(preferences) && document.is_settled(); });
  }
  void choose(const std::string& name) {
    document.models.choose_function(document.capture->dictionary.find_name(name), timeline);
    settle();
  }
  [[nodiscard]] bool shows_track(const std::string& title) const {
    const Scene& scene = timeline.scene();
    return std::ranges::count(scene.kept.headers, title, &TrackHeader::title) +
               std::ranges::count(scene.list.headers, title, &TrackHeader::title) !=
           0;
  }

  Preferences preferences;
  Document document;
  Timeline& timeline = document.timeline();
  PlotModel& plot = document.models.plot;
};

std::string labels_of(const std::vector<AxisTick>& ticks) {
  std::string text;
  for (const AxisTick& tick : ticks) text += tick.label + ";";
  return text;
}

}  // namespace

TEST_CASE("the stacked chart leads to a frame, and a function's plot to the one call that grows") {
  const Folder folder;
  OpenedPlot opened(save_growing(folder / "growing.kymo"));
  PlotModel& plot = opened.plot;
  REQUIRE(plot.stacks() != nullptr);
  PlotAxes axes{{0, 0, 1000, 200}, plot.stacks()->time, plot.stack_axis()};
  plot.go_to(column_near(axes, *plot.stacks(), 425, 6)->slowest, opened.timeline);
  opened.settle();
  CHECK(contains(opened.timeline.scene().selected.value().description.title, "43"));

  opened.choose("blend");
  CHECK(form_of(*plot.grid()) == PlotForm::heat_map);
  axes.values = plot.grid()->axis;
  const PlotCell* cell = cell_near(axes, *plot.grid(), {500, axes.y_of(110'000)}, 8);
  REQUIRE(cell != nullptr);
  plot.go_to(cell->greatest, opened.timeline);
  opened.settle();
  CHECK(opened.timeline.selection().value().zone.value().begin == 500'078'000);
  CHECK(opened.timeline.view().range().to - opened.timeline.view().range().from < kMillisecond);

  plot.select(axes.box_of({0, 0, 1000, axes.y_of(101'000)}));
  opened.settle();
  CHECK(plot.selection()->count == 54);
  for (const TableRow& row : plot.selected_points.table().rows) CHECK(row.title == "character 7");
  CHECK(plot.selection()->greatest.at(0).frame == 100);

  plot.options.zoom = {plot.box()->time, plot.box()->values};
  opened.settle();
  CHECK(plot.grid()->count == 54);
  CHECK(plot.grid()->off_axis == 6400 - 54);
  CHECK(form_of(*plot.grid()) == PlotForm::dots);

  opened.timeline.marks().set_markers(100 * kMillisecond, 200 * kMillisecond);
  opened.document.models.choice.kind = ScopeChoice::Kind::markers;
  opened.settle();
  CHECK(plot.grid()->count == 640);
  CHECK(!plot.box());
}

TEST_CASE("a plot becomes a track, is saved with the capture, and can be removed and brought back") {
  const Folder folder;
  const std::string path = save_growing(folder / "growing.kymo");
  const std::string title = "blend · per frame";
  {
    OpenedPlot opened(path);
    opened.plot.options.shows_sums = true;
    opened.choose("blend");
    opened.plot.flip_track(opened.timeline);
    opened.settle();
    CHECK(opened.shows_track(title));
    REQUIRE(opened.document.save_in_place().ok());
  }
  OpenedPlot opened(path);
  CHECK(opened.shows_track(title));
  opened.plot.options.shows_sums = true;
  opened.choose("blend");
  REQUIRE(opened.plot.has_track());
  // The selection outlives its track.
  const SeriesIndex series(opened.timeline.scene().snapshot->first_plot);
  opened.timeline.selector().select(
      TimelineItem{{DisplayKind::counter, series}, std::nullopt, series, 55 * kMillisecond});
  opened.settle();
  CHECK(opened.timeline.scene().selected.value().description.facts.at(0).value == "650.0 µs");
  opened.plot.flip_track(opened.timeline);
  opened.settle();
  CHECK(!opened.shows_track(title));
  opened.timeline.marks().undo();
  opened.settle();
  CHECK(opened.shows_track(title));
}

TEST_CASE("axes have round labels with units, and zooming stays within the plot") {
  const PlotAxes linear{{0, 0, 400, 100}, {1000, 1000 + 2 * kSecond}, {0, 2'100'000}};
  CHECK(labels_of(value_ticks(linear, 20, "ns")) == "0;500 µs;1.0 ms;1.5 ms;2.0 ms;");
  CHECK(labels_of(time_ticks(linear, 80, 1000)) == "0;500 ms;1.0 s;1.5 s;");
  CHECK(labels_of(value_ticks({linear.area, linear.time, {4000, 3'000'000, true}}, 20, "ns")) == "10 µs;100 µs;1 ms;");

  const Range whole{0, 1000'000};
  PlotZoom zoom;
  zoom.zoom_time(whole, 0.5, 4);
  CHECK(zoom.time == Range{375'000, 625'000});
  for (int step = 0; step < 3; ++step) zoom.pan_time(whole, 1);
  CHECK(zoom.time == Range{750'000, 1000'000});
  zoom.zoom_time(whole, 0, 0.1);
  CHECK(!zoom.is_zoomed());
}

TEST_SUITE_END();
