// Locks, states, tasks and arrows in the timeline.
#include <doctest/doctest.h>

#include "client/viewer/timeline/describe/packet_text.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "tests/support/mixed_example.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("timeline");

namespace {

/// A base class, so that the deriver is constructed before the TimelineFixture that uses it.
struct DeriverHolder {
  TrackDeriver deriver;
};

/// A timeline of `mixed_example()`, whose three threads use a lock, a state, a task and flows.
struct DerivedTracks : DeriverHolder, TimelineFixture {
  DerivedTracks() : TimelineFixture(false, 3, &deriver) {
    live.catch_up(mixed_example().bytes());
    timeline.resize(kWidth, 1000, 1);
    settle();
  }

  const Scene& settle() {
    while (timeline.update()) continue;
    return timeline.scene();
  }
  [[nodiscard]] double x_of(double seconds) const { return timeline.view().x_of(static_cast<Nanos>(seconds * 1e9)); }

  std::string titles() {
    std::string all;
    for (const TrackHeader& header : settle().list.headers) all += header.title + ";";
    return all;
  }
  std::string selected() { return settle().selected ? timeline.scene().selected->description.title : ""; }
  std::string select(const std::string& track, double seconds, int depth = 0) {
    timeline.select_at({x_of(seconds), y_of(track, depth)});
    return selected();
  }
  void toggle(const std::string& title) {
    for (const TrackHeader& header : timeline.scene().list.headers) {
      if (header.title == title) timeline.track_area().toggle(header.id);
    }
  }
  Texel texel_at(const std::string& track, double seconds, int depth = 0) {
    const DisplayList& list = settle().list;
    const int y = y_of(track, depth);
    for (size_t row = 0; row < list.strips.size(); ++row) {
      const Strip& strip = list.strips[row];
      if (strip.kind == StripKind::zones && strip.top <= y && y < strip.top + strip.height)
        return list.texels[row * kWidth + static_cast<size_t>(x_of(seconds))];
    }
    throw std::runtime_error("no zones are drawn there");
  }
};

}  // namespace

TEST_CASE("a state is one line, red or green, that unfolds into a row for each value") {
  DerivedTracks fixture;
  CHECK((fixture.texel_at("phase", 2).first & 0xffffffU) == kActiveColor);
  CHECK((fixture.texel_at("phase", 6).first & 0xffffffU) == kNeutralColor);
  CHECK_FALSE(contains(fixture.titles(), "phase = "));
  fixture.toggle("phase");
  CHECK(contains(fixture.titles(), "phase;phase = loading;phase = idle;"));
  CHECK(fixture.select("phase = loading", 2) == "loading");
  CHECK(fixture.select("phase = loading", 6).empty());

  fixture.timeline.edit_tracks().filter = *Pattern::expression("= idle");
  CHECK(fixture.titles() == "phase;phase = idle;");
}

TEST_CASE("a lock has a row for each thread, and an arrow from the release to the waiter") {
  DerivedTracks fixture;
  CHECK(fixture.select("cache · thread 1", 3) == "holding cache");
  CHECK(fixture.select("cache · thread 0", 3) == "waiting for cache");
  fixture.timeline.selector().select(std::nullopt);
  fixture.timeline.edit_tracks().shows_arrows = true;
  const std::vector<Arrow>& arrows = fixture.settle().arrows.all;
  const auto arrow =
      std::find_if(arrows.begin(), arrows.end(), [](const Arrow& each) { return each.kind == CausalLink::Kind::lock; });
  REQUIRE(arrow != arrows.end());
  CHECK(arrow->from_x == doctest::Approx(fixture.x_of(4.8)));
  CHECK(arrow->to_x == doctest::Approx(fixture.x_of(5)));
  CHECK(std::abs(arrow->from_y - static_cast<float>(fixture.y_of("cache · thread 1"))) <= 1);
  CHECK(std::abs(arrow->to_y - static_cast<float>(fixture.y_of("cache · thread 0"))) <= 1);

  fixture.timeline.edit_tracks().shows_arrows = false;
  CHECK(fixture.settle().arrows.all.empty());
  fixture.select("thread 2", 2);
  REQUIRE(fixture.settle().arrows.all.size() == 1);
  CHECK(fixture.settle().arrows.all[0].is_strong);
}

TEST_CASE("the keys follow arrows both ways") {
  DerivedTracks fixture;
  REQUIRE(fixture.select("thread 2", 2) == "decode");
  follow_arrow(fixture.timeline, LinkEnd::arrival);
  CHECK(fixture.selected() == "frame");
  CHECK(fixture.timeline.caret() == 4 * kSecond / 10);
  follow_arrow(fixture.timeline, LinkEnd::departure);
  CHECK(fixture.selected() == "decode");

  fixture.select("thread 0", 5.8);
  fixture.timeline.set_caret(std::nullopt);
  follow_arrow(fixture.timeline, LinkEnd::arrival);
  CHECK(fixture.selected() == "save");
}

TEST_CASE("a task's zone is dimmed while it is suspended, and grey outside the context") {
  DerivedTracks fixture;
  fixture.toggle("Tasks by name");
  const Texel running = fixture.texel_at("fiber", 4.6, 1);
  CHECK(fixture.texel_at("fiber", 8.4, 1).first == running.first);
  CHECK(fixture.texel_at("fiber", 6, 1).first != running.first);
  REQUIRE(fixture.select("fiber", 6, 1) == "fetch");
  std::string facts;
  for (const auto& fact : fixture.settle().selected->description.facts) facts += fact.name + " " + fact.value + ";";
  CHECK(contains(facts, "On a thread 1.600 s"));
  CHECK(contains(facts, "Ready 1.000 s"));
  CHECK(contains(facts, "Waiting 2.000 s"));

  fixture.timeline.edit_tracks().context = {Context::Kind::core, "", 1};
  CHECK(fixture.texel_at("fiber", 8.4, 1).first == running.first);
  CHECK(fixture.texel_at("fiber", 4.6, 1).first == kDormantColor);
  fixture.timeline.edit_tracks().context = {Context::Kind::task, "fiber"};
  CHECK(contains(fixture.titles(), "fiber;"));
  CHECK_FALSE(contains(fixture.titles(), "thread"));
}

TEST_CASE("the value column has states, holders, live bytes and packets") {
  DerivedTracks fixture;
  fixture.timeline.set_caret(5 * kSecond / 2);
  std::map<std::string, std::string> values;
  for (const TrackReadout& readout : fixture.settle().readouts)
    values[readout.title] = readout.readings.empty() ? "" : readout.readings[0].text;
  CHECK(values["phase"] == "loading");
  CHECK(values["cache · thread 1"] == "holding cache");
  CHECK(values["download"] == "download");
  CHECK(values["wire"] == "01 ff");
  CHECK(contains(values["heap · live"], "B"));
}

TEST_CASE("a packet is shown as text only where it is that") {
  CHECK(brief_packet("GET /") == "GET /");
  CHECK(brief_packet("\x1b[2J") == "1b 5b 32 4a");
  CHECK(brief_packet(std::string(100, '\0')).ends_with("00 …"));
  CHECK(whole_packet(std::string(100, '\0')).size() == 299);
}
