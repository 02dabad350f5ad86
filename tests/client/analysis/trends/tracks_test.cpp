// Plots as tracks: their lines in the inspectors' text, and the counters that are written for them.
#include <doctest/doctest.h>

#include "client/analysis/inspectors/inspection.hpp"
#include "client/analysis/inspectors/plot_writer.hpp"
#include "client/analysis/reports/summary.hpp"
#include "tests/client/analysis/trends/random_frames.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("plot_tracks");

namespace {

TimedValues values_in(Capture& capture, const Series& series) {
  Reader reader(capture);
  TimedValues values;
  for (const Point& point : points_in(reader, series, {}, 1'000'000)) values.emplace_back(point.time, point.number);
  std::sort(values.begin(), values.end());
  return values;
}

TimedValues finished_calls(const RandomFrames& random, const std::vector<uint32_t>& threads) {
  TimedValues calls = random.true_calls({{}, threads}, "zone 0");
  std::erase_if(calls, [](const auto& call) { return call.second < 0; });
  return calls;
}

}  // namespace

TEST_CASE("a plot's line reads back as it was written, whatever its names hold") {
  const std::string odd = "a \"b\" \\x41 # -> <c>\ninspector x\xff\\";
  for (const PlotDefinition& plot :
       {PlotDefinition{"plain"}, PlotDefinition{odd, true, 0, odd, true, odd, {odd, "of"}},
        PlotDefinition{"of", true, 0, "5ms"}, PlotDefinition{"", true, 1500 * kMicrosecond}}) {
    Result<InspectorText> text = parse_inspector_text(plot.line());
    REQUIRE_MESSAGE(text.ok(), text.error().message);
    CHECK(text->plots == std::vector{plot});
    CHECK(text->inspectors.empty());
  }
}

TEST_CASE("plots are merged, removed and refused by line, and a state may still be named plot") {
  const std::string text = "inspector one\n plot -> idle on begin a\nplot length of a b\n idle -> plot on end a\n";
  CHECK(parse_inspectors(text)->at(0).transitions.size() == 2);
  CHECK(without_plot(text, "a b · length") == "inspector one\n plot -> idle on begin a\n idle -> plot on end a\n");
  CHECK(merge_inspectors(text, "inspector one\n x -> y on end a\n") ==
        "plot length of a b\ninspector one\n x -> y on end a\n");
  CHECK(parse_inspector_text(merge_inspectors(text, "plot length of \"a b\"\nplot sum per frame of a"))->plots.size() ==
        2);
  for (const auto& [wrong, message] :
       {std::pair{"plot a", "line 1: expected 'plot length of NAME'"},
        {"plot length a", "line 1: expected 'of NAME', not 'a'"},
        {"plot length of", "line 1: a function's name is missing"},
        {"plot sum per 5us of a", "line 1: a plot's interval must be at least 1ms"},
        {"plot length of a\nplot length of a", "line 2: there is a plot 'a · length' already"}})
    CHECK(parse_inspector_text(wrong).error().message.starts_with(message));
}

TEST_CASE("a plot's counter equals its twin, and is no part of the capture's totals") {
  RandomFrames random(2, 6000);
  Capture& capture = random.live.capture;
  const uint64_t points = summarize(capture, *capture.snapshot()).counter_points;
  Result<std::vector<std::string>> cautions = inspect(
      capture, {},
      "plot length of zone 0\nplot sum per frame of zone 0\nplot length on \"thread 1\" of zone 0\nplot length of x");
  CHECK(*cautions == Words{"the plot 'x · length' is empty: the capture has no such calls"});
  const auto values = [&](const char* title) {
    return values_in(capture, series_named(capture, SeriesKind::counter, title));
  };
  CHECK(values("zone 0 · length") == finished_calls(random, {0, 1, 2}));
  CHECK(values("zone 0 · length · thread 1") == finished_calls(random, {1}));
  CHECK(values("zone 0 · per frame") == random.true_sums({{}, {0, 1, 2}}, "zone 0"));
  CHECK(summarize(capture, *capture.snapshot()).counter_points == points);
}

TEST_CASE("a live plot has each call and frame once, and keeps its place as series are added") {
  StreamBuilder builder(RandomFrames::kThreads);
  LiveCapture live;
  const std::vector<PlotDefinition> plots{{"zone 0"}, {"zone 0", true, 0, "frame"}};
  Inspection inspection(live.capture, {}, plots);
  Nanos time = 1000;
  for (uint64_t step = 0; step < 5; ++step) {
    builder.counter(0, "new " + std::to_string(step), 1, time);
    builder.progress(time = add_random_events(builder, step, 1500, time));
    if (step == 4) builder.finish(time);
    const std::shared_ptr<const Snapshot> before = live.capture.snapshot();
    live.catch_up(builder.bytes());
    const std::shared_ptr<const Snapshot> after = live.capture.snapshot();
    if (step != 0) {
      const SeriesIndex plot(before->first_plot);
      CHECK(after->first_plot > before->first_plot);
      CHECK(after->series[index_after(*before, *after, plot)]->name == before->series[plot]->name);
    }
    REQUIRE(inspection.advance().ok());
  }
  std::vector<TimedValues> grown;
  grown.reserve(plots.size());
  for (const PlotDefinition& plot : plots)
    grown.push_back(values_in(live.capture, series_named(live.capture, SeriesKind::counter, plot.title())));
  REQUIRE(Inspection(live.capture, {}, plots).advance().ok());
  for (size_t index = 0; index < plots.size(); ++index) {
    CHECK(grown[index].size() > 50);
    CHECK(grown[index] ==
          values_in(live.capture, series_named(live.capture, SeriesKind::counter, plots[index].title())));
  }
}

TEST_CASE("calls are read in small pieces, and too many are thinned out to their extremes") {
  RandomFrames random(3, 8000);
  const TimedValues truth = finished_calls(random, {0, 1, 2});
  const auto write = [&](PlotWriter::Limits limits) {
    PlotWriter writer(random.live.capture, {"zone 0"}, limits);
    REQUIRE(writer.advance(random.reader, *random.snapshot, random.snapshot->end + 1, {}));
    return std::pair(values_in(random.live.capture, *writer.series()), writer.caution());
  };
  CHECK(write({100, 1'000'000}) == std::pair(truth, std::string()));
  const auto [thinned, caution] = write({1'000'000, 100});
  CHECK(contains(caution, "has only the shortest and the longest of every"));
  CHECK((thinned.size() > 50 && thinned.size() <= 102));
  CHECK(std::includes(truth.begin(), truth.end(), thinned.begin(), thinned.end()));
  const auto longest = [](const TimedValues& calls) {
    return std::ranges::max(calls, {}, &TimedValues::value_type::second).second;
  };
  CHECK(longest(thinned) == longest(truth));
}

TEST_SUITE_END();
