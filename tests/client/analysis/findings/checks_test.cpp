// Each check, on an invented program that has its problem and on programs that only look as if they had it.
#include <doctest/doctest.h>

#include "client/analysis/findings/slices.hpp"
#include "tests/client/analysis/findings/invented_program.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

constexpr Nanos kMilli = kMillisecond;
constexpr RunState kRuns = RunState::running;
constexpr RunState kLacksCore = RunState::preempted;

/// 100 frames with 4 ms of "update", and "vsync" up to 16 ms. `disturb` may add to a frame, and returns the time after.
Findings frames_with(InventedProgram& program, const std::function<Nanos(int frame, Nanos time)>& disturb) {
  Nanos start = 0;
  for (int frame = 0; frame < 100; ++frame) {
    program.events.frame(0, start);
    program.zone(0, "update", start, start + 4 * kMilli);
    program.state(0, kRuns, start, start + 4 * kMilli);
    const Nanos time = disturb(frame, start + 4 * kMilli);
    start = std::max(start + 16 * kMilli, time + 1);
    program.zone(0, "vsync", time, start);
  }
  program.events.frame(0, start);
  return program.finish(start);
}

/// Adds a zone of thread 0 that is in one state throughout. Returns its end.
Nanos spend(InventedProgram& program, const std::string& name, RunState state, Nanos time, Nanos length) {
  program.events.begin(0, name, time, true);
  program.events.end(0, time + length);
  if (state != RunState::blocked) program.state(0, state, time, time + length);
  return time + length;
}

/// 200 calls of "step", one every 10 ms. Each runs for `work`, and is then in `state` for `rest`.
Findings steps_with(const std::function<Nanos(int)>& work, RunState state = RunState::blocked,
                    const std::function<Nanos(int)>& rest = {}) {
  InventedProgram program(1);
  for (int call = 0; call < 200; ++call) {
    const Nanos start = call * 10 * kMilli;
    const Nanos end = start + work(call) + (rest ? rest(call) : 0);
    program.events.begin(0, "outer", start);
    program.zone(0, "step", start, end);
    program.events.end(0, end);
    program.state(0, kRuns, start, start + work(call));
    program.state(0, state, start + work(call), end);
  }
  return program.finish(2 * kSecond);
}

/// A block of 1 KiB every 10 ms, 200 in all. `freed_at` gives the step at which a block is freed, or -1.
Findings blocks_with(const std::function<int(int)>& freed_at, bool has_own_names = false) {
  InventedProgram program(1);
  for (int step = 0; step < 200; ++step) {
    const Nanos time = step * 10 * kMilli;
    program.events.begin(0, "load", time);
    program.events.begin(0, has_own_names ? "file " + std::to_string(step) : "parse", time, true);
    program.allocate(0, step + 1, 1024, time + 1);
    for (int depth = 0; depth < 2; ++depth) program.events.end(0, time + kMilli);
    for (int block = 0; block <= step; ++block) {
      if (freed_at(block) == step) program.free(0, block + 1, time + 2 * kMilli);
    }
  }
  return program.finish(2 * kSecond);
}

/// Thread 1 holds "queue" `count` times within 2 s, in `state`, while thread 0 waits.
Findings holds_with(int count, Nanos length, RunState state) {
  InventedProgram program(2);
  for (int hold = 0; hold < count; ++hold) {
    const Nanos time = kMilli + hold * 2 * kSecond / count;
    program.hold(1, "queue", time - 1, time + length);
    program.state(1, state, time - 1, time + length);
    program.wait(0, "queue", time, time + length + 1);
  }
  return program.finish(2 * kSecond + 2 * kMilli);
}

/// In each of 100 rounds of 10 ms, thread n runs for `running[n]` ms, and then lacks a core for `runnable[n]` ms.
Findings rounds_with(const std::vector<Nanos>& running, const std::vector<Nanos>& runnable) {
  InventedProgram program(static_cast<uint32_t>(running.size()));
  for (uint32_t thread = 0; thread < running.size(); ++thread) {
    for (Nanos time = 0; time < kSecond; time += 10 * kMilli) {
      const Nanos end = time + running[thread] * kMilli;
      program.zone(thread, "job", time, end);
      program.state(thread, kRuns, time, end, thread % 2);
      program.state(thread, kLacksCore, end, end + runnable[thread] * kMilli);
    }
  }
  return program.finish(kSecond);
}

}  // namespace

TEST_SUITE_BEGIN("findings");

TEST_CASE("a steady game has no findings, and each planted problem brings only its own") {
  const auto planted = [](const GameFaults& faults) {
    InventedProgram program(2);
    return play_game(program, faults);
  };
  const Findings steady = planted({});
  CHECK(findings_text(steady) ==
        "Nothing stands out. Checked for deadlocks, hitches, contended locks, leaks, zones that grow, imbalance in "
        "pools and starved threads.\nNot checked for GPU-bound frames: fewer than 20 frames have GPU zones; record "
        "with --gpu.\n");
  CHECK(kinds_and_names(planted({.has_stall = true})) == "hitch table; lock table; ");
  CHECK(kinds_and_names(planted({.has_leak = true})) == "leak heap; ");
  CHECK(kinds_and_names(planted({.has_growth = true})) == "growth blend; ");
}

TEST_CASE("findings have their numbers and their places") {
  InventedProgram program(2);
  const Findings findings = play_game(program, {true, true, true});
  REQUIRE(kinds_and_names(findings) == "hitch table; lock table; leak heap; growth blend; ");
  const Finding& hitch = findings.list[0];
  CHECK(number_in(hitch, "count") == 3);
  CHECK(number_in(hitch, "median_ns") == 16 * kMilli);
  CHECK(hitch.places[0].range == Range{program.events.frames[250], program.events.frames[251]});

  const Finding& lock = findings.list[1];
  CHECK(text_in(lock, "holder") == "thread 1");
  CHECK(number_in(lock, "stalls") == 3);
  CHECK(number_in(lock, "wait_count") == 300);
  CHECK(lock.places[0].range.to - lock.places[0].range.from == 30 * kMilli + 1);
  CHECK(contains(findings_text(findings), "'thread 1', in 'flush', held the lock for 30.00 ms."));

  CHECK(findings.list[2].stack == Words{"tick", "actor 1"});
  CHECK(number_in(findings.list[2], "bytes") == 30 * 4096);
  CHECK(number_in(findings.list[2], "blocks") == 30);

  const Finding& growth = findings.list[3];
  CHECK(growth.stack == Words{"tick", "actor 2", "blend"});
  CHECK(text_in(growth, "clock") == "cpu");
  CHECK(std::abs(number_in(growth, "late_ns") - 293 * kMicrosecond) < 10 * kMicrosecond);
  CHECK(growth.places[0].range.from > growth.places[1].range.to);
}

TEST_CASE("findings follow the range, the threads and the function") {
  InventedProgram program(2);
  play_game(program, {true, true, true});
  CHECK(kinds_and_names(program.findings_in({.range = {0, 1500 * kMilli}})) ==
        "hitch table; lock table; leak heap; growth blend; ");
  CHECK(kinds_and_names(program.findings_in({.range = {kSecond, 2 * kSecond}})) == "leak heap; growth blend; ");
  CHECK(kinds_and_names(program.findings_in({.tracks = {TrackIndex(1)}}, false)).empty());
  const Dictionary& dictionary = program.live.capture.dictionary;
  CHECK(kinds_and_names(program.findings_in({.function = dictionary.find_name("actor 2")})) == "growth blend; ");
  CHECK(kinds_and_names(program.findings_in({.function = dictionary.find_name("intern")})) == "lock table; ");
  CHECK(program.findings_in({.range = {kSecond, kSecond}}).list.empty());
}

TEST_CASE("a check that lacks its data says so, and a cancelled run gives nothing") {
  InventedProgram program(1);
  program.zone(0, "once", 0, kMilli);
  const Findings findings = program.finish(kSecond);
  CHECK(findings.skipped.size() == kFindingKinds.size());
  CHECK(
      findings_text(findings).starts_with("No check could be made.\nNot checked for deadlocks and contended locks: "));

  InventedProgram game(2);
  play_game(game, {true, true, true});
  Reader reader(game.live.capture);
  for (const double limit : {0.0, 0.2, 0.4, 0.6, 0.8, 0.9})
    CHECK_FALSE(
        findings_of(reader, *game.live.capture.snapshot(), {}, true, [&](double done) { return done < limit; }));
}

TEST_CASE("hitches are grouped by their causes") {
  InventedProgram program(1);
  program.events.declare("save", "save.cpp", 1);
  const Findings findings = frames_with(program, [&](int frame, Nanos time) {
    if (frame % 30 == 10)
      return spend(program, "load level " + std::to_string(frame), kRuns, time, (30 + frame / 30) * kMilli);
    if (frame == 55) program.zone(0, "save", time, time + 25 * kMilli);
    return frame == 55 ? time + 25 * kMilli : frame == 85 ? time + 22 * kMilli : time;
  });
  REQUIRE(kinds_and_names(findings) == "hitch load level 70; hitch save; hitch ; ");
  CHECK(findings.list[0].title == "3 frames of up to 36.00 ms, from work in 'load level 70'");
  CHECK(findings.list[1].title == "A frame of 29.00 ms, from time in 'save'");
  CHECK(findings.list[2].title == "A frame of 26.00 ms, which no zone accounts for");
}

TEST_CASE("frames that are slow at start-up or for lack of a core are only noted") {
  InventedProgram program(1);
  const Findings findings = frames_with(program, [&](int frame, Nanos time) {
    if (frame == 0) return spend(program, "warm up", kRuns, time, 50 * kMilli);
    return frame % 20 == 10 ? spend(program, "draw", kLacksCore, time, 30 * kMilli) : time;
  });
  CHECK(findings.list.empty());
  CHECK(findings.notes ==
        Words{"Not listed: 5 frames of over 24.00 ms, in which the machine kept threads waiting for a core.",
              "Not listed: 1 frame of over 24.00 ms, at start-up."});
}

TEST_CASE("frames that always vary much are no hitches") {
  InventedProgram program(1);
  const auto vary = [&](int frame, Nanos time) {
    return spend(program, "draw", kRuns, time, (12 + frame * 7 % 10 * 5) * kMilli);
  };
  CHECK(frames_with(program, vary).list.empty());
}

TEST_CASE("a lock stands out by stalls or by the sum of its waits, unless its holder lacked a core") {
  CHECK(holds_with(1, 25 * kMilli, RunState::blocked).list.at(0).title ==
        "'queue' stalls threads for 25.00 ms while 'thread 1' holds it");
  CHECK(kinds_and_names(holds_with(2, 12 * kMilli, kRuns)) == "lock queue; ");
  CHECK(holds_with(1000, 400 * kMicrosecond, kRuns).list.at(0).title ==
        "'queue' is contended: 400.0 ms of waits in 2.002 s");
  CHECK(holds_with(1, 12 * kMilli, kRuns).list.empty());
  CHECK(holds_with(1000, 100 * kMicrosecond, kRuns).list.empty());
  CHECK(holds_with(3, 40 * kMilli, kLacksCore).list.empty());
  CHECK(holds_with(1000, 400 * kMicrosecond, kLacksCore).list.empty());
}

TEST_CASE("a wait for work at a semaphore is no contention, and one for a futex has no known holder") {
  const auto waiting_at = [](const std::string& kind) {
    InventedProgram program(1);
    program.events.event(0, EventKind::wait, "jobs", kMilli, 1, fields_of({0}), kind);
    program.events.event(0, EventKind::waited, "", 51 * kMilli, 50 * kMilli);
    return program.finish(kSecond);
  };
  CHECK(waiting_at("semaphore").list.empty());
  CHECK(waiting_at("barrier").list.empty());
  CHECK(waiting_at("futex").list.at(0).evidence.back() == "Which thread held the lock is unknown.");
}

TEST_CASE("a growing zone's medians are those of its first and last fifth, however many calls it has") {
  constexpr Nanos kCalls = 600'000;
  InventedProgram program(1);
  for (Nanos call = 0; call < kCalls; ++call) program.zone(0, "scan", call * kMilli, call * kMilli + call);
  const Finding growth = program.finish(kCalls * kMilli).list.at(0);
  CHECK(std::abs(number_in(growth, "early_ns") - kCalls / 10) < kCalls / 50);
  CHECK(std::abs(number_in(growth, "late_ns") - kCalls * 9 / 10) < kCalls / 50);
}

TEST_CASE("a deadlock is one finding, with a place for each wait") {
  InventedProgram program(2);
  for (const uint32_t thread : {0U, 1U}) {
    program.events.event(thread, EventKind::acquire, thread == 0 ? "one" : "two", kMilli, 1 + thread);
    program.events.event(thread, EventKind::wait, thread == 0 ? "two" : "one", (2 + thread) * kMilli, 2 - thread,
                         fields_of({0}));
  }
  const Findings findings = program.finish(kSecond);
  REQUIRE(kinds_and_names(findings) == "deadlock thread 1; ");
  CHECK(findings.list[0].evidence == Words{"thread 0 (tid 100) waits for two, which thread 1 (tid 101) holds.",
                                           "thread 1 (tid 101) waits for one, which thread 0 (tid 100) holds."});
  CHECK(findings.list[0].places.size() == 2);
  CHECK(findings.list[0].places.at(0).range.from == 3 * kMilli);
  CHECK(program.findings_in({.range = {0, kMilli}}).list.empty());
}

TEST_CASE("memory leaks if it keeps rising, and not if it levels off or is freed later") {
  CHECK(blocks_with([](int block) { return block % 5 == 0 ? -1 : block; }).list.at(0).stack == Words{"load", "parse"});
  CHECK(blocks_with([](int) { return -1; }, true).list.at(0).title == "'heap' leaks 100 KiB/s under 'load'");
  CHECK(blocks_with([](int block) { return block; }).list.empty());
  CHECK(blocks_with([](int block) { return block < 15 ? -1 : block; }).list.empty());  // start-up
  CHECK(blocks_with([](int block) { return block + 110; }).list.empty());              // a cache that fills
  CHECK(blocks_with([](int block) { return block / 70 * 70 + 69; }).list.empty());     // a collector
  CHECK(blocks_with([](int) { return 199; }).list.empty());
}

TEST_CASE("a zone grows by its work or its waits, and not by a lack of cores, an outlier or a warm-up") {
  const auto steady = [](int) { return kMilli; };
  const auto rising = [](int call) { return call * 15 * kMicrosecond; };
  CHECK(kinds_and_names(steps_with([](int call) { return kMilli + call * 15 * kMicrosecond; })) == "growth step; ");
  CHECK(text_in(steps_with(steady, RunState::blocked, rising).list.at(0), "clock") == "wall");
  // The shortest call stays short here.
  CHECK(kinds_and_names(steps_with([&](int call) { return kMilli + (call % 5 != 0 ? rising(call) : 0); })) ==
        "growth step; ");
  CHECK(steps_with(steady).list.empty());
  CHECK(steps_with(steady, kLacksCore, rising).list.empty());
  CHECK(steps_with([](int call) { return kMilli + call * kMicrosecond; }).list.empty());
  CHECK(steps_with([](int call) { return call == 190 ? 9 * kMilli : 100 * kMicrosecond; }).list.empty());
  CHECK(steps_with([&](int call) { return kMilli + rising(199 - call); }).list.empty());
  CHECK(steps_with([](int call) { return 100 + call * 10; }).list.empty());  // too little time to matter
}

TEST_CASE("a growing zone's other call paths count only if their own CPU time grows") {
  InventedProgram program(1);
  for (int call = 0; call < 200; ++call) {
    Nanos time = call * 10 * kMilli;
    const Nanos added = call * 10 * kMicrosecond;
    for (const auto& [caller, state] : {std::pair{"guilty", kRuns}, {"innocent", kLacksCore}}) {
      const Nanos length = kMilli / 10 + (state == kRuns ? added : added / 2);
      program.events.begin(0, caller, time);
      program.zone(0, "step", time, time + length);
      program.events.end(0, time + length);
      program.state(0, kRuns, time, time + kMilli / 10);
      program.state(0, state, time + kMilli / 10, time + length);
      time += 4 * kMilli;
    }
  }
  const Findings found = program.finish(2 * kSecond);
  const auto growth = std::ranges::find(found.list, FindingKind::growth, &Finding::kind);
  REQUIRE(growth != found.list.end());
  CHECK(growth->title.starts_with("'step' under 'guilty' grows"));
}

TEST_CASE("a pool is out of balance if one thread has the work, and not if it is underused") {
  const Findings findings = rounds_with({2, 9, 2, 2}, {0, 0, 0, 0});
  REQUIRE(kinds_and_names(findings) == "imbalance thread #; ");
  CHECK(findings.list[0].title == "'thread 1' does 2.4 times its share of the work of 4 threads");
  CHECK(rounds_with({4, 5, 4, 3}, {0, 0, 0, 0}).list.empty());
  CHECK(rounds_with({0, 2, 0, 0}, {0, 0, 0, 0}).list.empty());
}

TEST_CASE("starved threads are told from a busy machine") {
  const Findings own = rounds_with({5, 5, 5, 5}, {5, 5, 5, 5});
  CHECK(own.list.at(0).title == "More busy threads than cores: 4 threads waited for a core for 50 % of the time");
  CHECK(own.list.size() == 1);
  const Findings crowded = rounds_with({3}, {7});
  CHECK(text_in(crowded.list.at(0), "cause") == "machine");
  CHECK(crowded.list.at(0).places.at(0).range == Range{3 * kMilli, 10 * kMilli});
  const Findings light = rounds_with({1}, {4});
  CHECK(light.list.empty());
  CHECK(contains(light.notes.at(0), "'thread 0' waited for a core for 40 % of its time"));
  CHECK(rounds_with({8, 8}, {2, 2}).list.empty());
}

TEST_CASE("no kind of finding crowds out the others") {
  InventedProgram program(1);
  for (int step = 0; step < 100; ++step) {
    Nanos time = step * 10 * kMilli;
    for (int site = 0; site < 8; ++site) {
      program.events.begin(0, "site " + std::to_string(site), time);
      program.allocate(0, 1 + 8 * step + site, 100 + static_cast<uint64_t>(site), time);
      program.events.end(0, time += kMicrosecond);
    }
    program.zone(0, "scan", time, time + (10 + step) * kMicrosecond);
  }
  const Findings findings = program.finish(kSecond);
  CHECK(kinds_and_names(findings) == "leak heap; growth scan; leak heap; leak heap; leak heap; leak heap; ");
  CHECK(findings.list[0].stack == Words{"site 7"});
  CHECK(findings.notes == Words{"Of 8 findings on leaks, only the worst 5 are listed."});
}

TEST_CASE("the totals of slices equal those of a walk over every zone") {
  StreamBuilder builder(2);
  builder.finish(add_random_events(builder, 3, 40'000, 0));
  LiveCapture live;
  live.catch_up(builder.bytes());
  Reader reader(live.capture);
  const std::shared_ptr<const Snapshot> snapshot = live.capture.snapshot();
  checks::Context context(reader, *snapshot, {}, true);
  const checks::SlicedCalls sliced = checks::slice_calls(context);
  REQUIRE(sliced.is_whole);

  using Totals = std::map<std::pair<Words, size_t>, std::tuple<uint64_t, double, Nanos>>;
  Totals expected;
  for (const std::vector<TrueZone>& zones : builder.zones) {
    for (const TrueZone& zone : zones) {
      Words path{zone.name};
      for (int above = zone.parent; above >= 0; above = zones[above].parent)
        path.insert(path.begin(), zones[above].name);
      for (size_t slice = 0; slice < checks::kSlices && !zone.unfinished; ++slice) {
        if (!checks::slices_of(context.range, slice, slice).overlaps(zone.begin, zone.end)) continue;
        auto& [count, sum, min] = expected.try_emplace({path, slice}, 0, 0, kEndOfTime).first->second;
        ++count;
        sum += static_cast<double>(zone.end - zone.begin);
        min = std::min(min, zone.end - zone.begin);
      }
    }
  }
  Totals found;
  for (uint32_t node = 1; node < sliced.paths.nodes.size(); ++node) {
    for (size_t slice = 0; slice < checks::kSlices; ++slice) {
      if (const checks::SliceCalls& calls = sliced.paths.nodes[node].slices[slice]; calls.count != 0)
        found[{sliced.paths.stack_of(live.capture.dictionary, node), slice}] = {calls.count, calls.sum, calls.min};
    }
  }
  CHECK(expected.size() > 100);
  CHECK((found == expected));
}

TEST_SUITE_END();
