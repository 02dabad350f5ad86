// Which tracks the timeline shows and in what order, function rows, and bins.
#include <doctest/doctest.h>

#include <bit>

#include "client/viewer/timeline/columns/bins.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("timeline");

namespace {

/// Thread N is busy from N000 to N500, and thread 0 again at the very end.
struct TracksFixture : TimelineFixture {
  TracksFixture() : TimelineFixture(false, 3) {
    builder.message(0, "hello", 0);
    builder.counter(0, "Load", 1, 0);
    for (uint32_t thread = 0; thread < 3; ++thread) {
      for (const char* name : {"outer", "inner"}) builder.begin(thread, name, thread * 1000);
      for (int depth = 0; depth < 2; ++depth) builder.end(thread, thread * 1000 + 500);
    }
    builder.begin(0, "late", 2900);
    builder.finish(3000);
    refresh();
  }
  std::string titles() {
    std::string all;
    for (const TrackHeader& header : refresh().list.headers) all += header.title + ";";
    return all;
  }
  TrackHeader header(size_t index) { return refresh().list.headers.at(index); }
};

}  // namespace

TEST_CASE_FIXTURE(TracksFixture,
                  "the filter minds case unless told not to, and a process's name passes all its tracks") {
  const auto with = [&](const char* pattern) {
    timeline.edit_tracks().filter = *Pattern::expression(pattern);
    return titles();
  };
  CHECK(with("[02]$") == "thread 0;thread 2;");
  CHECK(with("load") == "");
  CHECK(timeline.scene().left_out == 5);
  CHECK(with("(?i)load") == "Load;");
  CHECK(with("^built") == "messages;thread 0;thread 1;thread 2;Load;");
  CHECK_FALSE(Pattern::expression("(").ok());
}

TEST_CASE_FIXTURE(TracksFixture, "idle tracks are hidden as the view moves") {
  timeline.edit_tracks().hides_idle = true;
  timeline.show({0, 1100}, 0);
  CHECK(titles() == "messages;thread 0;thread 1;Load;");
  timeline.show({1400, 2100}, 0);
  CHECK(titles() == "thread 1;thread 2;");
  timeline.show({2600, 2950}, 0);
  CHECK(titles() == "thread 0;");
}

TEST_CASE_FIXTURE(TracksFixture, "tracks are moved, hidden, switched off, enlarged and collapsed") {
  const TrackKey load = header(4).key;
  const int chart = header(4).height;
  const int thread = header(1).height;
  timeline.edit_tracks().moves = {{load, header(0).key, false}, {header(1).key, header(3).key, true}};
  CHECK(titles() == "Load;messages;thread 1;thread 2;thread 0;");

  timeline.edit_tracks().enlarged = {load};
  timeline.edit_tracks().collapses_threads = true;
  timeline.edit_tracks().toggled = {{DisplayKind::zones, "thread 2"}};
  CHECK(header(0).height > 2 * chart);
  CHECK(header(2).height == Metrics().line + 2 * Metrics().thin_strip);
  CHECK(header(3).height == thread);

  timeline.edit_tracks().hidden = {{DisplayKind::zones, "thread 1"}};
  timeline.edit_tracks().shows_auxiliary = false;
  CHECK(titles() == "Load;thread 2;thread 0;");
  timeline.edit_tracks().shows_code = false;
  CHECK(titles() == "Load;");
}

TEST_CASE_FIXTURE(TracksFixture, "a kept track stays on top, whatever is scrolled or filtered, and is picked there") {
  timeline.resize(kWidth, 120, 1);
  timeline.edit_tracks().kept = {{DisplayKind::zones, "thread 2"}, {DisplayKind::counter, "Load"}};
  refresh();
  timeline.track_area().scroll_to(100);
  const Scene& scene = refresh();
  // There is no room for the chart too.
  REQUIRE(scene.kept.headers.size() == 1);
  CHECK(scene.kept.headers[0].top == 0);
  CHECK(scene.list.top == scene.kept.bottom);
  CHECK(titles() == "thread 0;thread 1;");

  timeline.select_at({timeline.view().x_of(2200), 35});
  CHECK(refresh().selected.value().description.span == Range{2000, 2500});
  CHECK(scene.selected->box.value().top == 26);
  timeline.select_at({timeline.view().x_of(200), y_of("thread 0", 1)});
  CHECK(refresh().selected.value().description.title == "inner");

  timeline.edit_tracks().filter = *Pattern::expression("messages");
  CHECK(titles() == "Load;messages;");
  CHECK(scene.kept.headers.at(0).title == "thread 2");
}

TEST_CASE("a function's row tells running from suspended and from several, and is read at the caret") {
  TimelineFixture it;
  it.builder.begin(0, "f", 0);
  it.builder.begin(0, "g", 20'000);
  it.builder.begin(0, "f", 30'000);
  for (const Nanos time : {40'000, 50'000, 60'000}) it.builder.end(0, time);
  for (const Nanos time : {70'010, 80'010, 80'050}) {
    it.builder.begin(0, "f", time);
    it.builder.end(0, time + 10);
  }
  it.builder.finish(100'000);
  it.refresh();
  it.timeline.edit_tracks().functions = {"f", "not in this capture"};
  it.timeline.show({0, 100'000}, 0);
  const DisplayList& list = it.refresh().list;
  REQUIRE(list.strips[0].kind == StripKind::states);
  CHECK(list.legends.size() == 1);
  std::string states;
  for (const int column : {100, 250, 350, 450, 550, 650, 700, 800})
    states += list.texels[column].second != 0 ? "rsm"[list.texels[column].first] : '-';
  CHECK(states == "rsrsr-rm");

  for (const auto& [time, reading] : {std::pair{25'000, "in a callee"}, {35'000, "running"}}) {
    it.timeline.set_caret(time);
    CHECK(it.refresh().readouts.at(0).readings.at(0).text == reading);
  }
}

TEST_CASE("one spike among two million points shows at every zoom, and bins average it away") {
  constexpr Nanos kSpike = 1'234'567'000;
  TimelineFixture it;
  for (Nanos time = 0; time < 2 * kSecond; time += 1000)
    it.builder.counter(0, "level", time == kSpike ? 1000 : time / 1000 % 2, time);
  it.builder.finish(2 * kSecond);
  it.refresh();
  for (Nanos span = 2 * kSecond; span > 5000; span /= 2) {
    it.timeline.show({kSpike - span / 2, kSpike + span / 2}, 0);
    const DisplayList& list = it.refresh().list;
    const int column = it.timeline.view().column_of(kSpike).value();
    CHECK(list.texts.at(0).text == "1,000");
    CHECK(std::max(list.texels[column].second, list.texels[column + 1].second) == std::bit_cast<uint32_t>(1.0F));
  }
  it.timeline.viewport().show_all();
  it.timeline.edit_tracks().bin = 100 * kMillisecond;
  CHECK(it.refresh().list.texts.at(0).text == "0.51");
  it.timeline.edit_tracks().bin = kMicrosecond;
  CHECK(it.refresh().bin == 5 * kMillisecond);
}

TEST_CASE("a counter has filled steps, unless its site asks for a sloped line or an empty area") {
  for (const std::string function : {"function", "[steps]", "[sloped]", "[steps, filled]", "[sloped, filled]"}) {
    CAPTURE(function);
    const bool is_sloped = function.starts_with("[sloped");
    TimelineFixture it;
    it.builder.declare("level", "", 0, "", function);
    // The line to a burst ends at its first value.
    for (const auto& [time, value] : {std::pair<Nanos, int>{0, 0},
                                      {kSecond, 80},
                                      {kSecond + 1, 100},
                                      {kSecond + 2, 40},
                                      {2 * kSecond, 0},
                                      {3 * kSecond, 50}})
      it.builder.counter(0, "level", value, time);
    it.builder.finish(4 * kSecond);
    it.refresh();
    const auto share_at = [&](Nanos time) {
      return doctest::Approx(
                 std::bit_cast<float>(it.refresh().list.texels[it.timeline.view().column_of(time).value()].second))
          .epsilon(0.01);
    };
    it.timeline.show({0, 4 * kSecond}, 0);
    CHECK(share_at(kSecond / 2) == (is_sloped ? 0.4 : 0));
    CHECK(share_at(3 * kSecond / 2) == (is_sloped ? 0.2 : 0.4));
    CHECK(share_at(7 * kSecond / 2) == 0.5);
    CHECK((it.refresh().list.strips.at(0).color >> 24U == 0) == (function != "[steps]" && function != "[sloped]"));
    // Both ends of the line are out of view.
    it.timeline.show({kSecond / 4, kSecond / 2}, 0);
    CHECK(share_at(3 * kSecond / 8) == (is_sloped ? 0.75 : 0));
  }
}

TEST_CASE("a bin's mean goes by time, and a heat strip by the time in zones") {
  TimelineFixture it;
  // In the nth second, the counter is 100 and the thread busy for n tenths of each millisecond.
  for (Nanos time = 0; time < 10 * kSecond; time += kMillisecond) {
    const Nanos end = time + time / kSecond * 100 * kMicrosecond;
    it.builder.counter(0, "busy", 100, time);
    it.builder.begin(0, "work", time);
    it.builder.end(0, end);
    it.builder.counter(0, "busy", 0, end);
  }
  it.builder.finish(10 * kSecond);
  const Snapshot& snapshot = *it.refresh().snapshot;
  Reader reader(it.live.capture);
  for (const auto& [range, length] : {std::pair{Range{0, 10 * kSecond}, kSecond},
                                      {{0, 10 * kSecond}, 100 * kMillisecond},
                                      {{7'300'000'000, 7'300'000'900}, kSecond}}) {
    it.timeline.show(range, 0);
    const Bins bins(it.timeline.view(), 0, length);
    const std::vector<double> means = bins.means(reader, *snapshot.series[SeriesIndex(0)], snapshot.end);
    const std::vector<float> shares = bins.busy_shares(reader, *snapshot.tracks[TrackIndex(0)]);
    for (Nanos time = range.from + (range.to - range.from) / 20; time < range.to; time += kSecond) {
      const Nanos second = time / kSecond;
      CHECK(std::abs(means[bins.index_of(time)] - 10.0 * static_cast<double>(second)) < 0.5);
      CHECK(std::abs(shares[bins.index_of(time)] - 0.1 * static_cast<double>(second)) < 0.005);
    }
  }

  it.timeline.edit_tracks() = {.bin = kSecond, .collapses_threads = true};
  it.timeline.viewport().show_all();
  CHECK(it.refresh().list.strips[0].kind == StripKind::heat);
  it.timeline.select_at({it.timeline.view().x_of(3'500'000'000), it.y_of("thread 0")});
  CHECK(it.refresh().selected.value().description.facts[0].value == "30.0 %");
}
