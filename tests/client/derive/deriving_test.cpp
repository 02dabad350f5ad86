// Tests what is derived from events that span threads, such as deadlocks and critical paths, on synthetic streams.
#include <doctest/doctest.h>

#include "client/analysis/reports/memory.hpp"
#include "client/analysis/search/zone_search.hpp"
#include "client/analysis/waits/critical_path.hpp"
#include "client/analysis/zones/events.hpp"
#include "tests/client/derive/derived.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_deriving");

namespace {

using enum EventKind;

constexpr Nanos kStep = kMillisecond;

/// Builds a stream from times in milliseconds.
struct Script {
  void put(uint32_t thread, EventKind kind, const std::string& name, Nanos time, int64_t number = 1,
           std::initializer_list<uint64_t> fields = {}) {
    builder.event(thread, kind, name, time * kStep, number, fields_of(fields));
  }
  void put_phase(uint32_t thread, EventKind kind, const std::string& name, Nanos time, Phase phase,
                 uint64_t entries = 1) {
    put(thread, kind, name, time, 1, {static_cast<uint64_t>(phase), entries});
  }
  void open(uint32_t thread, const std::string& name, Nanos time) { builder.begin(thread, name, time * kStep); }
  void close(uint32_t thread, Nanos time) { builder.end(thread, time * kStep); }
  StreamBuilder& finish(Nanos time) {
    builder.finish(time * kStep);
    return builder;
  }

  StreamBuilder builder{3};
};

/// Thread 0 holds the lock 1 and waits for 2. Thread 1 does the opposite, with those flags.
std::string remark_on(EventKind holding, uint64_t flags) {
  Script script;
  for (const uint32_t thread : {0, 1}) {
    script.put(thread, holding, thread == 0 ? "one" : "two", 1, 1 + thread);
    script.put(thread, wait, thread == 0 ? "two" : "one", 2, 2 - thread, {thread == 1 ? flags : 0});
  }
  script.builder.progress(kSecond);
  const Derived live(script.builder);
  return live.snapshot()->remarks.empty() ? "" : live.snapshot()->remarks[0].text;
}

/// "frame" waits for a lock from 10 to 50. Its holder "save" waits from 20 to 30 for "decode", whose job came at 4.
Script chain() {
  Script script;
  script.open(0, "frame", 0);
  script.put_phase(0, flow, "job", 4, Phase::begin);
  script.put(0, wait, "cache", 10, 1, {0});
  script.put(0, waited, "", 50, 40 * kStep);
  script.put(0, acquire, "cache", 50);
  script.put(0, release, "cache", 55);
  script.close(0, 60);

  script.open(1, "save", 1);
  script.put(1, acquire, "cache", 2);
  script.put(1, wait, "decoded", 20, 2, {4});
  script.put(1, idled, "", 30, 10 * kStep);
  script.put(1, release, "cache", 48);
  script.close(1, 49);

  script.open(2, "decode", 6);
  script.put_phase(2, flow, "job", 6, Phase::end);
  script.put(2, notify, "decoded", 29, 2);
  script.close(2, 31);
  return script;
}

std::string path_of(Derived& derived, TrackIndex thread, Nanos time) {
  const std::shared_ptr<const Snapshot> snapshot = derived.snapshot();
  const Call call{thread, zone_near(derived.reader, *snapshot->tracks[thread], 0, time * kStep, 0).value()};
  std::string text;
  for (const PathStep& step : critical_path(derived.reader, *snapshot, call)) {
    text += std::to_string(step.track) + ":" + std::to_string(step.range.from / kStep) + "-" +
            std::to_string(step.range.to / kStep) + (step.next ? " " + describe(*step.next) : "") + "; ";
  }
  return text;
}

}  // namespace

TEST_CASE("a live deadlock is reported, unless a wait may give up or need not wait") {
  CHECK(remark_on(acquire, 0) ==
        "deadlock: thread 0 (tid 100) waits for two, which thread 1 (tid 101) holds; "
        "thread 1 (tid 101) waits for one, which thread 0 (tid 100) holds");
  CHECK(remark_on(acquire, 2).empty());
  CHECK(remark_on(share, 1).empty());
  CHECK_FALSE(remark_on(share, 0).empty());
}

TEST_CASE("a deadlock's cycle is reported once, without those who only wait for it") {
  StreamBuilder builder(4);
  const std::array names{"", "one", "two", "three"};
  builder.event(0, wait, "one", 2, 1, fields_of({0}));
  for (const uint32_t thread : {1, 2, 3}) {
    builder.event(thread, acquire, names[thread], 1, thread);
    builder.event(thread, wait, names[thread % 3 + 1], 2, thread % 3 + 1, fields_of({0}));
  }
  builder.progress(kSecond);
  builder.finish(2 * kSecond);
  const std::shared_ptr<const Snapshot> snapshot = Derived(builder).snapshot();
  REQUIRE(snapshot->remarks.size() == 1);
  CHECK(snapshot->remarks[0].text ==
        "deadlock: thread 1 (tid 101) waits for two, which thread 2 (tid 102) holds; "
        "thread 2 (tid 102) waits for three, which thread 3 (tid 103) holds; "
        "thread 3 (tid 103) waits for one, which thread 1 (tid 101) holds");
}

TEST_CASE("a wait on a condition needs its mutex back, also when it may give up") {
  Script script;
  script.put(0, acquire, "outer", 1, 1);
  script.put(0, acquire, "inner", 2, 2);
  script.put(0, release, "inner", 3, 2);
  script.builder.event(0, wait, "news", 3 * kStep, 3, fields_of({6}), "condition");
  script.put(1, acquire, "inner", 4, 2);
  script.put(1, wait, "outer", 5, 1, {0});
  CHECK(Derived(script.finish(100)).snapshot()->remarks.at(0).text ==
        "deadlock: thread 0 (tid 100) waits for the mutex of news, which thread 1 (tid 101) holds; "
        "thread 1 (tid 101) waits for outer, which thread 0 (tid 100) holds");
}

TEST_CASE("a critical path goes through locks, conditions and flows") {
  Script script = chain();
  Derived derived(script.finish(70));
  CHECK(path_of(derived, TrackIndex(0), 5) ==
        "0:0-10; 1:10-20; 2:20-29 woke decoded; 1:30-48 released cache; 0:50-60; ");
  CHECK(path_of(derived, TrackIndex(2), 10) == "0:0-4 flow job; 2:6-31; ");
}

TEST_CASE("a step that a skewed clock puts a little too early is no mistake") {
  for (const Nanos skew : {Nanos{100}, kStep}) {
    StreamBuilder builder(2);
    const Nanos time = 10 * kStep;
    builder.event(0, span, "span", time, 1, fields_of({0}));
    builder.event(1, span, "span", time - skew, 1, fields_of({2}));
    builder.event(0, allocate, "pool", 2 * time, 1, fields_of({8, 1}));
    builder.event(1, EventKind::free, "pool", 2 * time - skew, 1);
    builder.event(0, flow, "flow", 3 * time, 1, fields_of({0}));
    builder.event(1, flow, "flow", 3 * time - skew, 1, fields_of({2}));
    builder.finish(4 * time);
    const ProblemCounts problems = Derived(builder).snapshot()->problems;
    for (const Problem problem : {Problem::end_without_span, Problem::unknown_free, Problem::end_without_flow})
      CHECK(problems[static_cast<size_t>(problem)] == (skew == kStep ? 1 : 0));
  }
}

TEST_CASE("a task's entries keep their order where clocks disagree") {
  StreamBuilder builder(2);
  builder.event(1, task, "job", 1000, 1, fields_of({3}));
  builder.event(1, task, "job", 2000, 1, fields_of({0, 1}));
  builder.event(1, task, "", 3000, 0, fields_of({1}));
  builder.event(0, task, "job", 2990, 1, fields_of({0, 2}));
  builder.event(0, task, "", 20'000, 0, fields_of({1}));
  builder.finish(30'000);
  Derived derived(builder);
  CHECK(derived.snapshot()->problems == ProblemCounts{});
  CHECK(derived.rows(Topic::tasks).at("job").at("count") == 1);
  CHECK(derived.rows(Topic::tasks).at("job").at("running_ns") == 18'000);
}

TEST_CASE("after a gap, what was lost is neither a mistake nor a deadlock") {
  Script script;
  script.put(0, acquire, "one", 1, 1);
  script.put(1, acquire, "two", 1, 2);
  script.put(0, wait, "two", 2, 2, {0});
  script.builder.progress(3 * kStep);
  script.put(0, waited, "", 4);
  script.put(0, release, "one", 5, 1);
  script.put(0, allocate, "pool", 6, 1, {8, 1});
  script.put_phase(0, span, "span", 7, Phase::begin);
  script.builder.flush(0, true);
  script.put(1, wait, "one", 8, 1, {0});
  script.put(0, EventKind::free, "pool", 9);
  script.put_phase(0, span, "span", 9, Phase::end);
  Derived derived(script.finish(1000));
  CHECK(derived.snapshot()->problems == ProblemCounts{});
  CHECK(derived.snapshot()->remarks.empty());
  CHECK(derived.rows(Topic::locks).at("two").at("wait_ns") < 10 * kStep);
}

TEST_CASE("a state lasts through a gap, whether or not it changes later") {
  StreamBuilder builder(1);
  builder.event(0, state, "steady", 10, 0, "on");
  builder.event(0, state, "changing", 10, 0, "before");
  builder.progress(20);
  builder.message(0, "lost", 30);
  builder.flush(0, true);
  builder.event(0, state, "changing", 50, 0, "after");
  builder.finish(100);
  const auto rows = Derived(builder).rows(Topic::states);
  CHECK(rows.at("steady = on").at("time_ns") == 90);
  CHECK(rows.at("changing = before").at("time_ns") == 40);
  CHECK(rows.at("changing = after").at("time_ns") == 50);
}

TEST_CASE("a state's neutral value is not another thing's unit") {
  StreamBuilder builder(1);
  builder.event(0, state, "level", 10, 0, "idle", "idle");
  builder.event(0, counter_integer, "level", 15, 3, {}, "m");
  builder.event(0, state, "level", 20, 0, "busy");
  builder.event(0, state, "level", 30, 0, "idle");
  builder.finish(40);
  Derived derived(builder);
  const std::shared_ptr<const Snapshot> snapshot = derived.snapshot();
  const Track& line = *snapshot->tracks[scope_for(TrackKind::state, *snapshot, {}).tracks.at(0)];
  for (const Nanos time : {12, 22, 32}) {
    CHECK(derived.reader.dictionary().label(zone_near(derived.reader, line, 0, time, 0).value().label).color ==
          (time == 22 ? kActiveColor : kNeutralColor));
  }
}

TEST_CASE("Events lists each kind once, and Find finds those that are zones") {
  Script script = chain();
  script.builder.event(2, state, "mode", 32 * kStep, 0, "loading");
  script.put_phase(2, span, "download", 33, Phase::begin);
  script.put_phase(2, task, "fiber", 34, Phase::begin);
  script.put_phase(2, task, "", 35, Phase::step);
  script.put(2, allocate, "pool", 36, 1, {8, 1});
  script.builder.event(2, digital, "pin", 37 * kStep, 0, as_text(bytes_of(1.0)));
  script.builder.event(2, packet, "wire", 38 * kStep, 0, "payload");
  Derived derived(script.finish(70));
  const std::shared_ptr<const Snapshot> snapshot = derived.snapshot();
  const Dictionary& dictionary = derived.reader.dictionary();
  const auto listed = [&](const EventFilter& filter) {
    std::string text;
    for (const Event& event : events_near(derived.reader, *snapshot, filter, {}, false, 100)) {
      const std::optional<CausalLink> arrow = CausalLink::read(event.point.text, snapshot->tracks.size());
      text += event.zone ? dictionary.text(dictionary.label(event.zone->label).name)
              : arrow    ? describe(*arrow)
                         : dictionary.text(snapshot->series[event.series]->name);
      text += ", ";
    }
    return text;
  };
  CHECK(listed({}) ==
        "frame, save, holding cache, flow job, decode, waiting for cache, idle on decoded, woke decoded, loading, "
        "download, fiber, pool, pin, wire, released cache, holding cache, ");
  CHECK(listed({.text = *Pattern::part("payl")}) == "wire, ");

  for (const char* name : {"waiting for cache", "loading", "download", "fiber"}) {
    CAPTURE(name);
    ZoneQuery query;
    query.name = *Pattern::part(name);
    CHECK(std::make_shared<ZoneSearch>(derived.live.capture, query)->count(derived.reader, *snapshot).matches == 1);
  }
}
