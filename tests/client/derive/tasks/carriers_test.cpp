// Tests the copies of tasks' zones on the threads that ran them, and the look-ups between copies and real zones.
#include <doctest/doctest.h>

#include <set>

#include "client/analysis/search/zone_search.hpp"
#include "tests/client/derive/tasks/scheduled_program.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("task_carriers");

namespace {

/// The carrier's system id, depth, begin, end and name.
using Copy = std::tuple<uint32_t, uint32_t, Nanos, Nanos, std::string>;

std::string name_of_call(const Reader& reader, const Call& call) {
  return reader.dictionary().text(reader.dictionary().label(call.zone.label).name);
}

Copy copy_of(const Reader& reader, const Snapshot& snapshot, const Call& call) {
  return {snapshot.tracks[call.track]->system_id, call.zone.depth, call.zone.begin, call.zone.end,
          name_of_call(reader, call)};
}

bool is_same_call(const std::optional<Call>& found, const Call& expected) {
  return found && found->track == expected.track && found->zone == expected.zone;
}

/// Checks that each copy within the range leads to a zone around it, and that zone back to the copy.
size_t check_round_trips(Reader& reader, const Snapshot& snapshot, Range range = {}) {
  size_t checked = 0;
  for (const Call& copy : all_calls(reader, snapshot, TrackKind::carrier)) {
    if (copy.zone.begin == copy.zone.end || copy.zone.begin < range.from || copy.zone.end > range.to) continue;
    const std::optional<Call> real = task_call_of(reader, snapshot, copy);
    REQUIRE(real);
    REQUIRE(name_of_call(reader, *real) == name_of_call(reader, copy));
    REQUIRE(is_same_call(carried_call_of(reader, snapshot, *real, copy.zone.begin), copy));
    ++checked;
  }
  return checked;
}

/// "0:job 10-20; 1:load 12-20+; ", where a plus marks what is unfinished.
std::string copies_on(Derived& derived, uint32_t thread) {
  const std::shared_ptr<const Snapshot> snapshot = derived.snapshot();
  std::string text;
  for (const Call& call : all_calls(derived.reader, *snapshot, TrackKind::carrier)) {
    if (call.track != track_of_thread(*snapshot, TrackKind::carrier, thread)) continue;
    text += std::to_string(call.zone.depth) + ":" + name_of_call(derived.reader, call) + " " +
            std::to_string(call.zone.begin) + "-" + std::to_string(call.zone.end) +
            (call.zone.unfinished ? "+; " : "; ");
  }
  return text;
}

}  // namespace

TEST_CASE("a carrier has each zone's part of each run, and the look-ups go both ways") {
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    CAPTURE(seed);
    ScheduledProgram truth(seed, seed == 1 ? 40'000 : 5000);
    Reader& reader = truth.derived.reader;
    const Snapshot& snapshot = *truth.snapshot;
    std::map<Copy, Call> found;
    for (const Call& call : all_calls(reader, snapshot, TrackKind::carrier)) {
      if (call.zone.begin != call.zone.end) found.emplace(copy_of(reader, snapshot, call), call);
      const std::optional<Call> real = task_call_of(reader, snapshot, call);
      REQUIRE(real);
      REQUIRE(name_of_call(reader, *real) == name_of_call(reader, call));
    }
    size_t expected = 0;
    for (const auto& [call, zone] : truth.calls) {
      const auto runs = truth.runs_in(zone);
      for (size_t index = 0; index < runs.size(); ++index, ++expected) {
        const auto [thread, run] = runs[index];
        const Call& copy = found.at({100 + thread, call.zone.depth, run.from, run.to, name_of_call(reader, call)});
        REQUIRE(is_same_call(task_call_of(reader, snapshot, copy), call));
        REQUIRE(carrier_at(reader, snapshot, call.track, run.from) == copy.track);
        REQUIRE(is_same_call(carried_call_of(reader, snapshot, call, run.to - 1), copy));
        if (index == 0 || run.from - runs[index - 1].second.to < 10) continue;
        REQUIRE(carrier_at(reader, snapshot, call.track, run.from - 1) == kNoTrack);
        REQUIRE(is_same_call(carried_call_of(reader, snapshot, call, run.from - 1), copy));
      }
    }
    CHECK(found.size() == expected);
    CHECK(expected > 100);
    for (uint32_t thread = 0; thread < RandomProgram::kThreads; ++thread) {
      const Track& carrier = *snapshot.tracks[track_of_thread(snapshot, TrackKind::carrier, thread)];
      CHECK(carrier.schedule == snapshot.tracks[carrier.subject]->schedule);
      CHECK((carrier.schedule != kNoTrack) == (thread < ScheduledProgram::kScheduledThreads));
    }
  }
}

TEST_CASE("copies are not counted or found, but those of matches are drawn") {
  ScheduledProgram truth(4, 4000);
  Reader& reader = truth.derived.reader;
  const Folder folder;
  const std::string path = truth.derived.live.save(folder / "whole");
  CHECK(info(path).zones == std::ssize(truth.program.zones));
  const auto named =
      std::ranges::count_if(truth.program.zones, [](const TrueInterval& zone) { return zone.path.back() == "zone 1"; });
  CHECK(stats(path).at("zone 1").count == named);
  const std::string exported = must_succeed(test::kymo({"export", path, "-o", "-", "--format", "csv"}));
  int64_t lines = 0;
  for (size_t at = 0; (at = exported.find("zone 1", at + 1)) != std::string::npos;) ++lines;
  CHECK(lines == named);
  const ZoneQuery by_name{.name = *Pattern::part("zone 1")};
  CHECK(std::make_shared<ZoneSearch>(truth.derived.live.capture, by_name)->count(reader, *truth.snapshot).matches ==
        named);

  constexpr Nanos kLong = 100 * kMicrosecond;
  const auto search =
      std::make_shared<ZoneSearch>(truth.derived.live.capture, ZoneQuery{.name = by_name.name, .duration = {kLong}});
  size_t expected = 0;
  for (const Call& copy : all_calls(reader, *truth.snapshot, TrackKind::carrier)) {
    const FoundZone real = task_call_of(reader, *truth.snapshot, copy).value().zone;
    if (name_of_call(reader, copy) == "zone 1" && real.end - real.begin >= kLong) ++expected;
  }
  const Track& carrier = *truth.snapshot->tracks[track_of_thread(*truth.snapshot, TrackKind::carrier, 0)];
  CHECK(expected > 10);
  CHECK(search->for_drawing(carrier).count(reader, *truth.snapshot).matches == expected);
}

TEST_CASE("a reopened copy keeps its run-time name and colour") {
  TaskScript script(2);
  script.enter(0, "job", 1, 10);
  script.inside(0, EventKind::begin_named, "site", 12, 0, "rock 7");
  script.inside(0, EventKind::zone_color, "", 13, 0x123456);
  script.leave(0, 20);
  script.enter(1, "job", 1, 30);
  script.inside(1, EventKind::end, "", 35);
  script.leave(1, 40);
  script.builder.finish(50);
  Derived derived(script.builder);
  CHECK(copies_on(derived, 0) == "0:job 10-20; 1:rock 7 12-20; ");
  CHECK(copies_on(derived, 1) == "0:job 30-40; 1:rock 7 30-35; ");
  for (const Call& copy : all_calls(derived.reader, *derived.snapshot(), TrackKind::carrier))
    CHECK(derived.reader.dictionary().label(copy.zone.label).color == (copy.zone.depth == 1 ? 0x123456 : 0));
}

TEST_CASE("copies stop unfinished at a gap, and are found where clocks disagree") {
  TaskScript script(2);
  script.enter(0, "job", 1, 1000);
  script.leave(0, 3000);
  script.enter(1, "job", 1, 2990);
  script.inside(1, EventKind::begin, "early", 2992);
  script.inside(1, EventKind::end, "", 2996);
  script.inside(1, EventKind::begin, "open", 4000);
  script.builder.progress(100'000);
  script.inside(1, EventKind::end, "", 200'000);
  script.builder.flush(1, true);
  script.builder.message(1, "again", 300'000);
  script.builder.finish(400'000);
  Derived derived(script.builder);
  const std::vector<Call> copies = all_calls(derived.reader, *derived.snapshot(), TrackKind::carrier);
  REQUIRE(copies.size() == 4);
  for (const Call& copy : copies) {
    const Call real = task_call_of(derived.reader, *derived.snapshot(), copy).value();
    CHECK(name_of_call(derived.reader, real) == name_of_call(derived.reader, copy));
    if (name_of_call(derived.reader, copy) != "open") continue;
    CHECK(copy.zone.unfinished);
    CHECK(copy.zone.end < 200'000);
  }
}

TEST_CASE("zones past the limit on levels have no copies, but their samples") {
  constexpr Nanos kLevels = kMostCarriedLevels + 10;
  TaskScript script(1);
  script.enter(0, "job", 1, 0);
  for (Nanos level = 1; level < kLevels; ++level)
    script.inside(0, EventKind::begin, "level " + std::to_string(level), level);
  script.leave(0, 100);
  script.enter(0, "job", 1, 200);
  for (Nanos level = 1; level < kLevels; ++level) script.inside(0, EventKind::end, "", 300 + level);
  script.inside(0, EventKind::begin, "after", 400);
  script.inside(0, EventKind::end, "", 410);
  script.leave(0, 500);
  script.builder.finish(600);
  Derived derived(script.builder);
  InventedWatcher watcher(derived, script.builder, 1);
  for (const Nanos time : {5, 90, 150, 250, 405}) watcher.sample(0, time);
  watcher.finish(600);
  const std::shared_ptr<const Snapshot> snapshot = derived.snapshot();
  CHECK(all_calls(derived.reader, *snapshot, TrackKind::carrier).size() == 2 * kMostCarriedLevels + 1);
  CHECK(contains(copies_on(derived, 0), "1:after 400-410; "));
  const Call deepest = all_calls(derived.reader, *snapshot, TrackKind::task).back();
  REQUIRE(deepest.zone.depth == kLevels - 1);
  CHECK(carried_call_of(derived.reader, *snapshot, deepest, 250).value().zone.depth == kMostCarriedLevels - 1);

  const Folder folder;
  const std::string path = derived.live.save(folder / "deep");
  CHECK(samples(path, {"--within", "level 70"}).at("function").samples == 2);
}

TEST_CASE("cuts and merges keep the way between copies and zones, and a cut has no copy from outside") {
  ScheduledProgram truth(6, 6000);
  const Folder folder;
  const std::string whole = truth.derived.live.save(folder / "whole");
  const Nanos begin = truth.snapshot->begin;
  const Range range{truth.program.end / 3, truth.program.end / 2};
  const Words limits{"--from", std::to_string(range.from - begin) + "ns", "--to",
                     std::to_string(range.to - begin) + "ns"};
  Words command{"export", whole, "-o", folder / "cut.kymo"};
  command.insert(command.end(), limits.begin(), limits.end());
  must_succeed(test::kymo(command));
  must_succeed(test::kymo({"merge", folder / "cut.kymo", whole, "-o", folder / "merged.kymo"}));

  const auto copies_in = [&](Reader& reader, const Snapshot& snapshot, Range part) {
    std::multiset<Copy> copies;
    for (const Call& call : all_calls(reader, snapshot, TrackKind::carrier)) {
      if (call.zone.depth != 0 && part.overlaps(call.zone.begin, call.zone.end))
        copies.insert(copy_of(reader, snapshot, call));
    }
    return copies;
  };
  const std::shared_ptr<Capture> cut = must_open(folder / "cut.kymo");
  Reader of_cut(*cut);
  REQUIRE(cut->snapshot()->streams[0].origin.context_from < range.from - 100 * kMicrosecond);
  CHECK((copies_in(of_cut, *cut->snapshot(), {}) == copies_in(truth.derived.reader, *truth.snapshot, range)));
  const size_t in_cut = check_round_trips(of_cut, *cut->snapshot(), range);
  CHECK(in_cut > 50);
  const std::shared_ptr<Capture> merged = must_open(folder / "merged.kymo");
  Reader of_merged(*merged);
  CHECK(check_round_trips(of_merged, *merged->snapshot(), range) == 2 * in_cut);

  Words within = limits;
  within.insert(within.end(), {"--within", "zone 2"});
  CHECK(samples(folder / "cut.kymo", {"--within", "zone 2"}).at("function").samples ==
        samples(whole, within).at("function").samples);
}

TEST_CASE("the runs of release 0.1.0 lead to their tasks, and stand in for the zones") {
  const std::shared_ptr<Capture> capture = must_open(KYMO_SOURCE "/tests/release/0.1.0/capture.kymo");
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  Reader reader(*capture);
  CHECK(check_round_trips(reader, *snapshot) == 3);
  for (const Call& call : all_calls(reader, *snapshot, TrackKind::task)) {
    const Call run = carried_call_of(reader, *snapshot, call, call.zone.end).value();
    CHECK(run.zone.depth == 0);
    CHECK(snapshot->tracks[run.track]->schedule != kNoTrack);
  }
}
