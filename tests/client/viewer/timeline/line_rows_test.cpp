// Rows of the timeline for lines of source.
#include <doctest/doctest.h>

#include "client/analysis/search/line_scan.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("timeline");

namespace {

/// Adds a row for `source_line`, and returns its state at each of `times`: R for running, s for suspended, and a dot
/// for neither.
std::string states_of(TimelineFixture& it, const std::string& source_line, std::initializer_list<Nanos> times) {
  it.timeline.edit_tracks().functions = {source_line};
  it.refresh();
  it.timeline.viewport().show_all();
  const DisplayList& list = it.refresh().list;
  const auto strip = std::find_if(list.strips.begin(), list.strips.end(),
                                  [](const Strip& each) { return each.kind == StripKind::states; });
  if (strip == list.strips.end()) return "no row";
  std::string states;
  for (const Nanos time : times) {
    const Texel texel = list.texels[(strip - list.strips.begin()) * list.width + *it.timeline.view().column_of(time)];
    states += texel.second == 0 ? '.' : static_cast<FunctionState>(texel.first) == FunctionState::running ? 'R' : 's';
  }
  return states;
}

}  // namespace

TEST_CASE("a line is at work while a zone from it is open") {
  TimelineFixture it;
  it.builder = recursion_example();
  CHECK(states_of(it, "project/src/main.cpp:6", {5, 25, 32, 37, 55, 85}) == ".RsRR.");
  CHECK(it.timeline.scene().list.headers[0].short_title == "main.cpp:6");
  CHECK(states_of(it, "main.cpp:4", {5, 15, 25, 85}) == ".RsR");
  for (const char* wrong : {"ain.cpp:4", "main.cpp:5", "main.cpp:4x", "main.cpp:", "4"})
    CHECK(states_of(it, wrong, {}) == "no row");
}

TEST_CASE("a line is at work while a sampled function is at it") {
  TimelineFixture it;
  it.builder.declare("f", "sort.cpp", 10);
  it.builder.declare("elsewhere", "sort.cpp", 11);
  const auto go_to = [&](const char* site, Nanos time) { it.builder.event(0, EventKind::position, site, time, 0); };
  it.builder.begin(0, "f", 0);
  go_to("elsewhere", 0);
  go_to("f", 100);
  go_to("f", 200);
  it.builder.begin(0, "g", 300);
  it.builder.end(0, 500);
  go_to("elsewhere", 600);
  go_to("f", 800);
  it.builder.end(0, 900);
  it.builder.begin(0, "g", 900);
  it.builder.end(0, 1000);
  it.builder.finish(1000);
  CHECK(states_of(it, "sort.cpp:10", {50, 150, 250, 400, 550, 700, 850, 950}) == ".RRsR.R.");

  const auto reading_at = [&](Nanos time) {
    it.timeline.set_caret(time);
    const TrackReadout& first = it.refresh().readouts.at(0);
    return first.track.kind == DisplayKind::function ? first.readings.at(0).text : "none";
  };
  CHECK(reading_at(150) == "running");
  CHECK(reading_at(400) == "in a callee");
  CHECK(reading_at(700) == "none");
}
