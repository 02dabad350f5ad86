// How the timeline scales: groups of threads, processes and counters, heights that follow the view, and the first view.
#include <doctest/doctest.h>

#include <bit>

#include "client/viewer/paint/label_areas.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("timeline");

namespace {

const Scene& settled(Timeline& timeline) {
  while (timeline.update()) continue;
  return timeline.scene();
}

/// The tracks in view, each with a dot for each step of indentation.
std::string outline_of(Timeline& timeline) {
  std::string all;
  const Scene& scene = settled(timeline);
  for (const DisplayList* list : {&scene.kept, &scene.list}) {
    for (const TrackHeader& header : list->headers)
      all += std::string(header.indent, '.') + (header.is_member ? header.short_title : header.title) + ";";
  }
  return all;
}

TrackHeader header_named(Timeline& timeline, const std::string& title) {
  const std::vector<TrackHeader>& headers = settled(timeline).list.headers;
  const auto found =
      std::ranges::find_if(headers, [&](const TrackHeader& each) { return each.title.starts_with(title); });
  if (found == headers.end()) throw std::runtime_error("no track is named " + title);
  return *found;
}

std::string title_at(Timeline& timeline, Nanos time, int y) {
  timeline.select_at({timeline.view().x_of(time), y});
  return settled(timeline).selected ? timeline.scene().selected->description.title : "";
}

struct TaskDeriver {
  TrackDeriver deriver;
};

/// Thread 0 marks frames. Each of 20 workers runs a task "job" from N to N + 0.8 ms, with "outer", "middle" and
/// "inner N" nested in it. Worker 3 waits for a lock from 3.35 to 3.45 ms.
struct EngineFixture : TaskDeriver, TimelineFixture {
  static constexpr uint32_t kWorkers = 20;
  static constexpr Nanos kTenth = kMillisecond / 10;

  EngineFixture() : TimelineFixture(false, kWorkers + 1, &deriver) {
    const auto in_task = [](EventKind kind) { return kind_of(make_symbol(kind) | kInTask); };
    const auto phase = [](Phase each) { return static_cast<uint64_t>(each); };
    builder.frame(0, 0);
    builder.begin(0, "tick", 0);
    for (uint32_t worker = 1; worker <= kWorkers; ++worker) {
      Nanos time = worker * kMillisecond;
      builder.event(worker, EventKind::task, "job", time, worker, fields_of({phase(Phase::begin), 1, 0}));
      for (const std::string& name : {std::string("outer"), std::string("middle"), "inner " + std::to_string(worker)})
        builder.event(worker, in_task(EventKind::begin), name, time += kTenth);
      if (worker == 3) {
        builder.event(worker, EventKind::wait, "table", time + kTenth / 2, 1, fields_of({0}));
        builder.event(worker, EventKind::waited, "", time + 3 * kTenth / 2, kTenth);
      }
      time += kTenth;
      for (int depth = 0; depth < 3; ++depth) builder.event(worker, in_task(EventKind::end), "", time += kTenth);
      builder.event(worker, EventKind::task, "", time += kTenth, 0, fields_of({phase(Phase::step)}));
      builder.event(worker, EventKind::task, "job", time, worker, fields_of({phase(Phase::end)}));
    }
    builder.end(0, 22 * kMillisecond);
    builder.frame(0, 22 * kMillisecond);
    builder.finish(22 * kMillisecond);
    refresh();
  }
};

/// A timeline of a saved capture.
struct SavedView {
  explicit SavedView(const std::string& path) : capture(must_open(path)) { timeline.resize(kWidth, 600, 1); }

  std::shared_ptr<Capture> capture;
  Timeline timeline{*capture, nullptr, false};
};

/// "Render/stat N" is N from time 0 on, and twice that from 500 on.
struct CountersFixture : TimelineFixture {
  CountersFixture() {
    for (const Nanos time : {0, 500}) {
      for (int number = 1; number <= 10; ++number)
        builder.counter(0, "Render/stat " + std::to_string(number), time == 0 ? number : 2 * number, time);
      for (const char* name : {"Audio/in", "Audio/out", "I/O read", "I/O write"}) builder.counter(0, name, 7, time);
    }
    builder.finish(1000);
    refresh();
  }
};

}  // namespace

TEST_CASE_FIXTURE(EngineFixture, "twenty workers fit on a screen, and each shows its task's innermost zone") {
  const std::string outline = outline_of(timeline);
  CHECK(outline.starts_with("frame;thread 0;thread;.thread 1;.thread 2;"));
  CHECK(contains(outline, ".thread 20;Tasks by name;"));
  CHECK(header_named(timeline, "Tasks by name").top < 600);

  timeline.show({3 * kMillisecond, 4 * kMillisecond}, 0);
  const TrackHeader worker = header_named(timeline, "thread 3");
  CHECK(contains(labels(), "job;outer;middle;inner 3;middle;outer;job;"));
  CHECK(title_at(timeline, 34 * kTenth, worker.top + 14) == "inner 3");
  const Box box = timeline.scene().selected->box.value();
  CHECK((box.top >= worker.top && box.bottom <= worker.top + worker.height));
  CHECK(timeline.scene().snapshot->tracks[timeline.selection()->track.track_index()]->kind == TrackKind::task);
  CHECK(title_at(timeline, 34 * kTenth, worker.top + 4) == "middle");
  CHECK(title_at(timeline, 34 * kTenth, worker.top + 2) == "job");
}

TEST_CASE_FIXTURE(EngineFixture, "a click unfolds a worker with its lock waits, and the tasks by name") {
  timeline.show({3 * kMillisecond, 4 * kMillisecond}, 0);
  timeline.track_area().toggle(header_named(timeline, "thread 3").id);
  CHECK(contains(outline_of(timeline), ".thread 3;..locks;.thread 4;"));
  CHECK(title_at(timeline, 34 * kTenth, y_of("thread 3", 1)) == "outer");
  CHECK(title_at(timeline, 34 * kTenth, header_named(timeline, "thread 3 · locks").top + 8) == "waiting for table");
  timeline.track_area().toggle(header_named(timeline, "thread 3").id);
  CHECK(contains(outline_of(timeline), ".thread 3;.thread 4;"));

  timeline.track_area().toggle(header_named(timeline, "Tasks by name").id);
  CHECK(contains(outline_of(timeline), "Tasks by name;.job;"));
}

TEST_CASE_FIXTURE(EngineFixture, "a pool folds to a summary, and going to a zone in it unfolds it") {
  const std::vector<TrackHeader>& headers = settled(timeline).list.headers;
  timeline.track_area().toggle(std::ranges::find(headers, "thread", &TrackHeader::title)->id);
  CHECK(outline_of(timeline).starts_with("frame;thread 0;thread;Tasks by name;"));
  const DisplayList& list = timeline.scene().list;
  const auto heat =
      static_cast<size_t>(std::ranges::find(list.strips, StripKind::heat, &Strip::kind) - list.strips.begin());
  const auto share_at = [&](Nanos time) {
    return std::bit_cast<float>(list.texels.at(heat * kWidth + static_cast<size_t>(timeline.view().x_of(time))).first);
  };
  CHECK(share_at(74 * kTenth) == doctest::Approx(1.0 / kWorkers));
  CHECK(share_at(79 * kTenth) < 0);

  go_to_zone(timeline, live.capture.dictionary.find_name("inner 7").value(), 2 * kTenth);
  const Box box = settled(timeline).selected.value().box.value();
  CHECK(timeline.scene().header_at(box.top)->title == "thread 7");
  CHECK_FALSE(contains(outline_of(timeline), ".job;"));
}

TEST_CASE_FIXTURE(EngineFixture, "the frames stay on top, and Find lights up the workers' rows") {
  timeline.resize(kWidth, 200, 1);
  settled(timeline);
  timeline.track_area().scroll_to(150);
  CHECK(settled(timeline).kept.headers.at(0).title == "frame");
  timeline.edit_tracks().keeps_frames_on_top = false;
  CHECK(settled(timeline).kept.headers.empty());

  timeline.resize(kWidth, 600, 1);
  timeline.show({3 * kMillisecond, 5 * kMillisecond}, 0);
  timeline.set_search(std::make_shared<ZoneSearch>(live.capture, ZoneQuery{*Pattern::expression("inner 4")}));
  std::string matches;
  for (const Text& text : settled(timeline).list.texts) matches += text.is_match ? text.text + ";" : "";
  CHECK(matches == "inner 4;");
}

TEST_CASE("a track is as tall as what is in view, and does not shrink while the view pans") {
  TimelineFixture it;
  it.builder.begin(0, "main", 0);
  for (int depth = 0; depth < 9; ++depth) it.builder.begin(0, "deep", 5000);
  for (int depth = 0; depth < 9; ++depth) it.builder.end(0, 5100);
  it.builder.end(0, 10'000);
  it.builder.finish(10'000);
  it.refresh();
  const Metrics metrics;
  const auto rows = [&] { return (header_named(it.timeline, "thread 0").height - 2 * metrics.padding) / metrics.row; };
  CHECK(rows() == 10);
  it.timeline.show({3800, 4800}, 0);
  CHECK(rows() == 1);

  it.timeline.track_area().hold_heights(true);
  it.timeline.viewport().pan(500);
  CHECK(rows() == 1);
  it.timeline.track_area().hold_heights(false);
  CHECK(rows() == 10);
  it.timeline.viewport().pan(-500);
  CHECK(rows() == 10);
  it.timeline.zoom(0, 2);
  CHECK(rows() == 1);
}

TEST_CASE("processes come by activity, idle ones start folded, and a lone thread stands for its process") {
  const Folder folder;
  InventedCapture invented;
  uint32_t pid = 10;
  const auto add = [&](const std::string& name, const std::string& file, Nanos length) {
    const uint32_t process = invented.add_process(++pid, name, {name, file});
    const Nanos start = pid * kMs;
    invented.spend(invented.add_thread(process, pid, name, start, "cpu-clock"), RunState::running,
                   {"_start", "main", "compile", "parse", file}, start, start + length);
  };
  add("make", "all", kMs);
  for (const Nanos length : {100, 400, 2, 300}) {
    add("gcc", std::to_string(length) + ".c", kMs);
    add("cc1", std::to_string(length) + ".c", length * kMs);
  }
  SavedView view(invented.save(kSecond, folder / "build"));
  CHECK(outline_of(view.timeline) ==
        "cc1;.cc1 · 400.c (pid 15);.cc1 · 300.c (pid 19);.cc1 · 100.c (pid 13);.cc1 · 2.c (pid 17);gcc;make (pid 11);");
  CHECK(header_named(view.timeline, "cc1 · 2.c").collapsed);

  // The three levels that all stacks start with share a row.
  const TrackHeader slowest = header_named(view.timeline, "cc1 · 400.c");
  CHECK(slowest.height == 3 * Metrics().row + 2 * Metrics().padding);
  CHECK(title_at(view.timeline, 200 * kMs, slowest.top + 12) == "compile");
  CHECK(title_at(view.timeline, 200 * kMs, slowest.top + 52) == "400.c");

  view.timeline.edit_tracks().order = TrackOrder::start;
  CHECK(outline_of(view.timeline).starts_with("make (pid 11);gcc;cc1;.cc1 · 100.c (pid 13);.cc1 · 400.c"));
  view.timeline.edit_tracks().order = TrackOrder::name;
  CHECK(outline_of(view.timeline).starts_with("cc1;.cc1 · 2.c (pid 17);.cc1 · 100.c"));
}

TEST_CASE("a zone is dimmed where its thread was off the core, and switches show only for the selection") {
  const Folder folder;
  SavedView view(save_late_join(folder / "late"));
  settled(view.timeline);
  view.timeline.show({0, 600 * kMs}, 0);
  const int y = header_named(view.timeline, "thread 0").top + 12;
  const DisplayList& list = view.timeline.scene().list;
  const auto color_at = [&](Nanos time) {
    const auto row = std::ranges::find_if(list.strips, [&](const Strip& strip) {
      return strip.kind == StripKind::zones && strip.top <= y && y < strip.top + strip.height;
    });
    return list.texels
        .at(static_cast<size_t>(row - list.strips.begin()) * kWidth +
            static_cast<size_t>(view.timeline.view().x_of(time)))
        .first;
  };
  CHECK(color_at(470 * kMs) != color_at(430 * kMs));
  CHECK(color_at(50 * kMs) == color_at(430 * kMs));  // unknown is not off the core
  CHECK(list.lines.empty());
  REQUIRE(title_at(view.timeline, 430 * kMs, y) == "work");
  const std::vector<SwitchLine>& switches = view.timeline.scene().arrows.switches;
  REQUIRE_FALSE(switches.empty());
  CHECK(std::abs(switches.front().x - view.timeline.view().x_of(460 * kMs)) <= 1);
  CHECK(switches.back().x <= view.timeline.view().x_of(500 * kMs));
  view.timeline.edit_tracks().shows_switches = true;
  CHECK(settled(view.timeline).list.lines.size() >= 3);
}

TEST_CASE("a line has a gap at a label, and a label makes way for an arrow's head") {
  LabelAreas labels;
  labels.add_obstacle({0, 0, 20, 20});
  CHECK(labels.place({5, 5, 45, 15}, 100).left == 20);
  const auto parts = labels.clear_parts({30, 0}, {30, 40});
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].second.y == 5);
  CHECK(parts[1].first.y == 15);
  CHECK(labels.clear_parts({70, 0}, {70, 40}).size() == 1);
}

TEST_CASE_FIXTURE(CountersFixture, "counters of one folder share a chart, which the caret and pins read whole") {
  CHECK(outline_of(timeline) == "Audio;.in;.out;I/O read;I/O write;Render;");
  const ChartLegend& legend = timeline.scene().list.chart_legends.at(0);
  CHECK(legend.items.front().text == "stat 1");
  CHECK(legend.items.back().text == "2 others");

  timeline.set_caret(700);
  std::string values;
  for (const TrackReadout& readout : settled(timeline).readouts)
    values += readout.title.starts_with("Render/") ? readout.readings[0].text + " " : "";
  CHECK(values == "2 4 6 8 10 12 14 16 18 20 ");
  timeline.add_pin({timeline.view().x_of(200), y_of("Render", 1)});
  const Flag& pin = settled(timeline).overlay.pins.at(0);
  CHECK(pin.text == "1");
  REQUIRE(pin.more.size() == 8);
  CHECK(pin.more.back().second == "others: 9 to 10");
  timeline.point_at({{timeline.view().x_of(200), y_of("Render", 1)}});
  CHECK(settled(timeline).hovered.value().description.facts.at(9).value == "10");

  const auto has_text = [&](const char* text) {
    return std::ranges::count(settled(timeline).list.texts, text, &Text::text) != 0;
  };
  CHECK((has_text("20") && !has_text("110")));
  timeline.edit_tracks().stacked = {header_named(timeline, "Render").key};
  CHECK(has_text("110"));
  timeline.track_area().toggle(header_named(timeline, "Render").id);
  CHECK(contains(outline_of(timeline), "Render;.stat 1;.stat 2;"));
}

TEST_CASE_FIXTURE(CountersFixture, "any counters can share a chart, and be split again") {
  TrackArea& area = timeline.track_area();
  const TrackId write = header_named(timeline, "I/O write").id;
  area.share_chart(write, area.chart_above(write).value());
  CHECK(outline_of(timeline) == "Audio;.in;.out;I/O read, …;Render;");
  area.share_chart(header_named(timeline, "Audio/in").id, header_named(timeline, "I/O read, …").id);
  CHECK(outline_of(timeline) == "Audio/out;I/O read, …;Render;");
  CHECK(timeline.scene().list.chart_legends.at(0).items.size() == 3);
  area.split_chart(header_named(timeline, "I/O read, …").key);
  CHECK(outline_of(timeline) == "Audio;.in;.out;I/O read;I/O write;Render;");
}

TEST_CASE("a live view starts on a few frames, which stand still for a while, and widens when they stop") {
  TimelineFixture it(true);
  Nanos time = 0;
  const auto run_for = [&](Nanos length, bool has_frames) {
    for (const Nanos end = time + length; time < end; time += 10 * kMillisecond) {
      has_frames ? it.builder.frame(0, time) : it.builder.counter(0, "alive", 1, time);
    }
    it.builder.progress(time);
    it.refresh();
    return it.timeline.view().range();
  };
  const Range first = run_for(kSecond, true);
  CHECK((first.to - first.from) / (10 * kMillisecond) == 4);
  CHECK(first.to > 800 * kMillisecond);
  CHECK(run_for(200 * kMillisecond, true) == first);
  CHECK(run_for(400 * kMillisecond, true).from == first.from + 600 * kMillisecond);
  const Range stopped = run_for(kSecond, false);
  CHECK(stopped.to - stopped.from >= 2 * kSecond);
  CHECK(stopped.to >= time);
}

TEST_CASE("a live view of very many tracks shows new zones at once, and a new track") {
  constexpr uint32_t kManyThreads = 1100;
  TimelineFixture fixture(true, kManyThreads);
  const auto add_zone = [&](uint32_t thread, const std::string& name, Nanos time) {
    fixture.builder.begin(thread, name, time);
    fixture.builder.end(thread, time + 90 * kMillisecond);
  };
  for (uint32_t thread = 0; thread < kManyThreads; ++thread) add_zone(thread, "first", kSecond);
  fixture.builder.progress(kSecond + 100 * kMillisecond);
  const int height = fixture.refresh().content_height;

  for (uint32_t thread = 0; thread < kManyThreads; ++thread) add_zone(thread, "second", kSecond + 100 * kMillisecond);
  fixture.builder.progress(kSecond + 200 * kMillisecond);
  CHECK(fixture.refresh().content_height == height);
  CHECK(fixture.labels().find("second;") != std::string::npos);

  fixture.builder.counter(0, "level", 1, kSecond + 250 * kMillisecond);
  fixture.builder.progress(kSecond + 300 * kMillisecond);
  CHECK(fixture.refresh().content_height > height);
}
