// Holds the plots, their selections and the stacked chart against their twins.
#include <doctest/doctest.h>

#include <numeric>

#include "client/analysis/trends/frame_stacks.hpp"
#include "client/analysis/trends/plot_selection.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/derive/track_deriver.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"
#include "tests/client/analysis/trends/random_frames.hpp"
#include "tests/client/derive/random_program.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("plots");

namespace {

TimedValues points_of(const PlotSource& source) {
  TimedValues points;
  REQUIRE(source.visit({}, {}, [&](const PlotPoint& point) { points.emplace_back(point.time, point.value); }));
  std::sort(points.begin(), points.end());
  return points;
}

/// The whole capture; a part of it on two threads; and a part under one function.
std::vector<TrueScope> scopes_for(const RandomFrames& random) {
  const std::vector<Nanos>& frames = random.builder.frames;
  const Range part{frames[frames.size() / 3] + 1, frames[frames.size() / 2] - 1};
  return {{{}, {0, 1, 2}}, {part, {0, 2}}, {part, {0, 1, 2}, std::nullopt, "zone 1"}};
}

void check_grid(const PlotSource& source, const GridRequest& request, const TimedValues& truth) {
  const PlotGrid grid = plot_grid(source, request).value();
  using Cells = std::map<std::pair<int64_t, int64_t>, std::pair<uint64_t, int64_t>>;
  Cells expected;
  std::array<int64_t, 4> totals{};  // count, total, off the axis, unknown
  for (const auto& [time, value] : truth) {
    if (time < request.time.from || time >= request.time.to) continue;
    if (value < 0 || (request.values && !request.values->contains(value))) {
      ++totals[value < 0 ? 3 : 2];
      continue;
    }
    REQUIRE(static_cast<double>(value) <= grid.axis.high);
    REQUIRE((value == 0 || static_cast<double>(value) >= grid.axis.low));
    int64_t row = 0;
    while (row + 1 < request.rows &&
           grid.axis.share_of(static_cast<double>(value)) * request.rows >= static_cast<double>(row + 1))
      ++row;
    auto& cell = expected[{(time - request.time.from) * request.columns / (request.time.to - request.time.from), row}];
    cell = {cell.first + 1, std::max(cell.second, value)};
    ++totals[0];
    totals[1] += value;
  }
  Cells found;
  for (const PlotCell& cell : grid.cells) found[{cell.column, cell.row}] = {cell.count, cell.greatest.value};
  CHECK(found == expected);
  CHECK(std::array<int64_t, 4>{static_cast<int64_t>(grid.count), grid.total, static_cast<int64_t>(grid.off_axis),
                               static_cast<int64_t>(grid.unknown)} == totals);
}

void check_box(RandomFrames& random, const PlotSource& source, const PlotBox& box, const TimedValues& truth) {
  std::vector<int64_t> values;
  for (const auto& [time, value] : truth) {
    if (time >= box.time.from && time < box.time.to && value >= 0 && box.values.contains(value))
      values.push_back(value);
  }
  const PlotSelection selection = select_points(random.reader, *random.snapshot, source, box, kNoSeries).value();
  CHECK(selection.count == values.size());
  CHECK(selection.total == std::accumulate(values.begin(), values.end(), int64_t{0}));
  std::sort(values.rbegin(), values.rend());
  values.resize(std::min(values.size(), PlotSelection::kMostListed));
  std::vector<int64_t> listed;
  listed.reserve(values.size());
  for (const DetailedPoint& each : selection.greatest) listed.push_back(each.point.value);
  CHECK(listed == values);
}

void check_plot(RandomFrames& random, const Scope& scope, const PlotSubject& subject, const TimedValues& truth) {
  REQUIRE(truth.size() > 5);
  const PlotSource source(random.reader, *random.snapshot, scope, subject);
  CHECK(points_of(source) == truth);
  const Range whole = plotted_range(*random.snapshot, scope);
  const PlotBox box{{truth[truth.size() / 4].first, truth[truth.size() * 3 / 4].first + 1}, {150, 9000}};
  check_grid(source, {whole, std::nullopt, true, 37, 11}, truth);
  check_grid(source, {box.time, std::nullopt, false, 200, 50, 3}, truth);
  check_grid(source, {box.time, box.values, std::nullopt, 16, 16}, truth);
  check_box(random, source, box, truth);
}

}  // namespace

TEST_CASE("calls and sums per frame, their grids and their boxes equal their twins") {
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    CAPTURE(seed);
    RandomFrames random(seed, seed == 3 ? 30'000 : 6000);
    for (const TrueScope& wanted : scopes_for(random)) {
      const Scope scope = random.scope_of(wanted);
      check_plot(random, scope, {random.id("zone 0")}, random.true_calls(wanted, "zone 0"));
      check_plot(random, scope, {random.id("zone 0"), false, Slicing{frame_series(*random.snapshot)[0]}},
                 random.true_sums(wanted, "zone 0"));
    }
  }
}

TEST_CASE("each column of the stacked chart is its slowest frame, as the twin divides it") {
  for (uint64_t seed = 4; seed <= 6; ++seed) {
    CAPTURE(seed);
    RandomFrames random(seed, seed == 6 ? 30'000 : 6000);
    for (TrueScope wanted : scopes_for(random)) {
      const Scope scope = random.scope_of(wanted);
      const Range time = plotted_range(*random.snapshot, scope);
      const uint32_t columns = seed == 4 ? 500 : 25;
      const FrameStacks stacks =
          frame_stacks(random.reader, *random.snapshot, scope, {time, {frame_series(*random.snapshot)[0]}, columns, 4})
              .value();
      std::map<int64_t, std::vector<TimeSlice>> groups;
      for (const TimeSlice& frame : random.true_frames(time))
        groups[std::max<Nanos>(frame.span.from - time.from, 0) * columns / (time.to - time.from)].push_back(frame);
      REQUIRE(stacks.columns.size() == groups.size());
      REQUIRE(stacks.bands.size() == 7);
      auto column = stacks.columns.begin();
      for (const auto& [index, frames] : groups) {
        const TimeSlice slowest =
            *std::max_element(frames.begin(), frames.end(), [](const auto& left, const auto& right) {
              return left.span.to - left.span.from < right.span.to - right.span.from;
            });
        CHECK(column->slowest == slowest);
        CHECK(column->slices == frames.size());
        wanted.range = slowest.span;
        std::vector<int64_t> values(7);
        for (const auto& [key, row] : Twin(random.builder, wanted).flat(false)) {
          size_t band = 0;
          while (band < 4 && random.reader.dictionary().text(stacks.bands[band].name) != key[1]) ++band;
          values[band] += row.self[0];
        }
        if (!wanted.function) {
          values[5] = -std::accumulate(values.begin(), values.end(), int64_t{0});
          for (const TrackIndex thread : scope.tracks)
            values[5] += slowest.span.overlap(random.snapshot->tracks[thread]->start, kEndOfTime);
        }
        CHECK((column++)->values == values);
      }
    }
  }
}

TEST_CASE("a name that made one frame slow has a band, and the frames' thread is found") {
  StreamBuilder builder(2);
  Nanos time = 0;
  const auto spend = [&](const std::string& name, Nanos length) {
    builder.begin(1, name, time);
    builder.end(1, time += length);
  };
  builder.begin(0, "elsewhere", 0);
  builder.frame(1, 0);
  for (int frame = 0; frame < 300; ++frame) {
    for (int part = 0; part < 6; ++part) spend("usual " + std::to_string(part), 100 + part);
    if (frame == 200) spend("hitch", 2000);
    builder.frame(1, time += 7);
  }
  builder.finish(time);
  LiveCapture live;
  live.catch_up(builder.bytes());
  const Snapshot& snapshot = *live.capture.snapshot();
  Reader reader(live.capture);
  const FrameStacks stacks =
      frame_stacks(reader, snapshot, Scope::everything(snapshot), {{0, time}, {frame_series(snapshot)[0]}, 10, 4, true})
          .value();
  CHECK(snapshot.tracks[stacks.frame_thread]->name == "thread 1");
  std::string names;
  for (size_t band = 0; band < 4; ++band) names += reader.dictionary().text(stacks.bands[band].name) + ";";
  CHECK(names == "usual 5;usual 4;usual 3;hitch;");
  CHECK(stacks.columns.at(6).slowest.frame == 201);
  CHECK(stacks.columns[6].values == std::vector<int64_t>{105, 104, 103, 2000, 303, 7, 0});
}

TEST_CASE("zones in tasks, and spans, equal the program's own lists") {
  RandomProgram program(5, 4000);
  TrackDeriver deriver;
  LiveCapture live(kDefaultCacheBytes, &deriver);
  live.catch_up(program.builder.bytes());
  const Snapshot& snapshot = *live.capture.snapshot();
  Reader reader(live.capture);
  const auto in_task = std::find_if(program.zones.begin(), program.zones.end(),
                                    [](const TrueInterval& zone) { return !zone.task.empty() && zone.parent >= 0; });
  REQUIRE(in_task != program.zones.end());
  for (const std::vector<TrueInterval>* intervals : {&program.zones, &program.spans}) {
    const std::string name = (intervals == &program.zones ? *in_task : intervals->at(0)).path.back();
    TimedValues truth;
    for (const TrueInterval& each : *intervals) {
      if (each.path.back() == name) truth.emplace_back(each.begin, each.end < program.end ? each.end - each.begin : -1);
    }
    std::sort(truth.begin(), truth.end());
    REQUIRE(truth.size() > 10);
    const PlotSubject subject{reader.dictionary().find_name(name).value()};
    CHECK(points_of(PlotSource(reader, snapshot, Scope::everything(snapshot), subject)) == truth);
  }
}

TEST_CASE("CPU time that was not observed is unknown, in calls, sums and stacks") {
  const Folder folder;
  const std::shared_ptr<Capture> capture = must_open(save_late_join(folder / "late"));
  const Snapshot& snapshot = *capture->snapshot();
  Reader reader(*capture);
  Scope scope = Scope::everything(snapshot);
  scope.state = capture->dictionary.add_name(name_of_state(RunState::running));
  const NameId work = capture->dictionary.find_name("work").value();
  CHECK(points_of(PlotSource(reader, snapshot, scope, {work})) ==
        TimedValues{{0, -1}, {200 * kMs, -1}, {400 * kMs, 60 * kMs}});
  const Slicing halves{.interval = 300 * kMs};
  CHECK(points_of(PlotSource(reader, snapshot, scope, {work, false, halves})) ==
        TimedValues{{0, -1}, {300 * kMs, 60 * kMs}});
  const FrameStacks stacks = frame_stacks(reader, snapshot, scope, {{0, 600 * kMs}, halves}).value();
  CHECK(stacks.columns.at(0).values.back() == 250 * kMs);
  CHECK(stacks.columns.at(1).values.back() == 0);
  CHECK(std::accumulate(stacks.columns[1].values.begin(), stacks.columns[1].values.end(), int64_t{0}) == 260 * kMs);
}

TEST_CASE("a slice in which events were lost has no sum") {
  StreamBuilder builder(1);
  for (Nanos time = 0; time < 3000; time += 1000) {
    builder.begin(0, "work", time + 100);
    builder.end(0, time + 300);
    builder.counter(0, "last", 0, time + 999);
    builder.flush(0, time == 1000);
  }
  builder.finish(3000);
  LiveCapture live;
  live.catch_up(builder.bytes());
  const Snapshot& snapshot = *live.capture.snapshot();
  Reader reader(live.capture);
  const Slicing slicing{.interval = 500};
  const PlotSubject subject{reader.dictionary().find_name("work").value(), false, slicing};
  const TimedValues sums = points_of(PlotSource(reader, snapshot, Scope::everything(snapshot), subject));
  CHECK(sums.at(0).second == 200);
  CHECK(sums.at(2).second == PlotPoint::kUnknown);
  const FrameStacks stacks =
      frame_stacks(reader, snapshot, Scope::everything(snapshot), {{snapshot.begin, 3000}, slicing}).value();
  CHECK(stacks.columns.at(2).values == std::vector<int64_t>{0, 0, 0, 500});
}

TEST_CASE("a sampled function's sums are the weights that the statistics have") {
  const Folder folder;
  const std::shared_ptr<Capture> capture = must_open(save_server(folder / "server"));
  const Snapshot& snapshot = *capture->snapshot();
  Reader reader(*capture);
  for (const bool is_cpu_time : {false, true}) {
    Scope scope = Scope::everything(snapshot, usual_event(snapshot));
    if (is_cpu_time) scope.state = capture->dictionary.add_name(name_of_state(RunState::running));
    const FlatTable all = flat_table(reader, snapshot, scope, Grouping::name).value();
    REQUIRE(all.rows.size() > 3);
    for (const FlatRow& row : all.rows) {
      Scope part = scope;
      const TimedValues sums =
          points_of(PlotSource(reader, snapshot, scope, {row.name, false, Slicing{.interval = 70 * kMs}}));
      REQUIRE(sums.size() == 15);
      for (const auto& [time, sum] : sums) {
        part.range = {time, time + 70 * kMs};
        const FlatTable flat = flat_table(reader, snapshot, part, Grouping::name).value();
        int64_t expected = 0;
        for (const FlatRow& each : flat.rows) expected += each.name == row.name ? each.inclusive : 0;
        CHECK(sum == expected);
      }
    }
  }
}

TEST_CASE("each query stops when it is cancelled") {
  RandomFrames random(1, 3000);
  const Scope scope = Scope::everything(*random.snapshot);
  const Range time = plotted_range(*random.snapshot, scope);
  const Slicing frames{frame_series(*random.snapshot)[0]};
  const OnProgress cancel = [](double) { return false; };
  for (const std::optional<Slicing>& sums : {std::optional<Slicing>(), std::optional(frames)}) {
    const PlotSource source(random.reader, *random.snapshot, scope, {random.id("zone 0"), false, sums});
    CHECK(!plot_grid(source, {time}, cancel));
    CHECK(!select_points(random.reader, *random.snapshot, source, {time}, kNoSeries, cancel));
  }
  CHECK(!frame_stacks(random.reader, *random.snapshot, scope, {time, frames, 50},
                      [](double done) { return done < 0.5; }));
}

TEST_SUITE_END();
