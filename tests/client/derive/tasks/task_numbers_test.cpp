// Tests the numbers that go through tasks against twins that read the random program's own lists.
#include <doctest/doctest.h>

#include <set>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/search/zone_search.hpp"
#include "client/analysis/waits/queue_time.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/periods.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "tests/client/derive/tasks/scheduled_program.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("task_numbers");

namespace {

Scope scope_of_tasks(const Snapshot& snapshot, Range range = {}) {
  return scope_for(TrackKind::task, snapshot, {.range = range});
}

/// The true period of each call in a task that has one, by the call's index.
std::map<int, Nanos> true_periods(const RandomProgram& program, const std::string& name, Range range) {
  std::map<std::string, Nanos> last_begins;  // by the task's name
  std::map<int, Nanos> periods;
  for (int index = 0; index < std::ssize(program.zones); ++index) {
    const TrueInterval& zone = program.zones[index];
    if (zone.task.empty() || zone.path.back() != name || std::ranges::count(zone.path, name) != 1 ||
        !range.overlaps(zone.begin, zone.end))
      continue;
    if (last_begins.contains(zone.task)) periods[index] = zone.begin - last_begins[zone.task];
    last_begins[zone.task] = zone.begin;
  }
  return periods;
}

int64_t count_samples_in(ScheduledProgram& truth, const Scope& scope) {
  const FlatTable flat = flat_table(truth.derived.reader, *truth.snapshot, scope, Grouping::name).value();
  return flat.totals[0];
}

}  // namespace

TEST_CASE("a task's zone runs only while its thread does") {
  for (uint64_t seed = 1; seed <= 2; ++seed) {
    CAPTURE(seed);
    ScheduledProgram truth(seed, 8000);
    Reader& reader = truth.derived.reader;
    std::array<Nanos, 3> totals{};  // of the outermost zones: running, on core 1, and unknown
    for (const auto& [call, zone] : truth.calls) {
      const ScheduledProgram::TrueTimes times = truth.times_of(zone);
      Scheduling found = states_of(reader, *truth.snapshot, call.track, {call.zone.begin, call.zone.end});
      REQUIRE(std::array{found.running, found.runnable, found.blocked, found.ready, found.waiting, found.unknown,
                         found.cores[1], found.wall} ==
              std::array{times.running, times.preempted + times.ready, times.blocked + times.waiting, times.ready,
                         times.waiting, times.unknown, times.on_core_1, call.zone.end - call.zone.begin});
      if (call.zone.depth == 0)
        totals = {totals[0] + times.running, totals[1] + times.on_core_1, totals[2] + times.unknown};
    }
    for (const bool has_core : {false, true}) {
      Scope scope = scope_of_tasks(*truth.snapshot);
      scope.state = truth.name(has_core ? name_of_core(1) : "[running]");
      const FlatTable flat = flat_table(reader, *truth.snapshot, scope, Grouping::name).value();
      CHECK(flat.totals[0] == totals[has_core ? 1 : 0]);
      CHECK(flat.unknown == totals[2]);
      CHECK(std::ranges::none_of(flat.rows,
                                 [&](const FlatRow& row) { return is_queue_name(reader.dictionary(), row.name); }));
    }
  }
}

TEST_CASE("time in a queue is no zone's self time, in whole nodes and at the edges of a range") {
  for (uint64_t seed = 1; seed <= 2; ++seed) {
    CAPTURE(seed);
    ScheduledProgram truth(seed, 40'000);
    const RandomProgram& program = truth.program;
    Reader& reader = truth.derived.reader;
    for (const Range range : {Range{0, program.end}, Range{program.end / 7, program.end / 7 * 6}}) {
      std::map<std::string, std::pair<Nanos, Nanos>> expected;  // inclusive and self
      for (const TrueInterval& zone : program.zones) {
        const Nanos time = range.overlap(zone.begin, zone.end);
        if (zone.task.empty() || time == 0) continue;
        if (std::ranges::count(zone.path, zone.path.back()) == 1) expected[zone.path.back()].first += time;
        expected[zone.path.back()].second += time;
        if (zone.parent >= 0) expected[program.zones[zone.parent].path.back()].second -= time;
      }
      for (const TrueInterval& state : program.task_states) {
        if (state.path[0] == "running") continue;
        const Nanos time = range.overlap(state.begin, state.end);
        auto& row = expected["[" + state.path[0] + "]"];
        row = {row.first + time, row.second + time};
        expected[program.zones[state.parent].path.back()].second -= time;
      }
      const auto numbers_of = [&](const auto& rows) {
        decltype(expected) found;
        for (const NameRow& row : rows) found[reader.dictionary().text(row.name)] = {row.inclusive, row.self};
        return found;
      };
      Scope scope = scope_of_tasks(*truth.snapshot, range);
      CHECK((numbers_of(statistics(reader, *truth.snapshot, scope)) == expected));
      const FlatTable flat = flat_table(reader, *truth.snapshot, scope, Grouping::name).value();
      CHECK((numbers_of(flat.rows) == expected));
      for (const Metric& metric : flat.metrics) CHECK_FALSE(is_queue_name(reader.dictionary(), metric.name));
      scope.function = truth.name("[ready]");
      CHECK(flat_table(reader, *truth.snapshot, scope, Grouping::name).value().totals[0] == expected["[ready]"].first);
    }
  }
}

TEST_CASE("the index has the time in queues, so that whole nodes need not be read") {
  TaskScript script(1);
  for (Nanos id = 1; id <= 8000; ++id) {
    script.ready(0, "job", id, 100 * id);
    script.enter(0, "job", id, 100 * id + 10);
    script.inside(0, EventKind::begin, "await", 100 * id + 15);
    script.leave(0, 100 * id + 20);
    script.enter(0, "job", id, 100 * id + 50);
    script.inside(0, EventKind::end, "", 100 * id + 55);
    script.leave(0, 100 * id + 60);
    script.destroy(0, "job", id, 100 * id + 62);
  }
  script.builder.finish(kMillisecond);
  Derived derived(script.builder);
  const std::shared_ptr<const Snapshot> snapshot = derived.snapshot();
  const Track& task = *snapshot->tracks[scope_of_tasks(*snapshot).tracks.at(0)];
  REQUIRE(task.roots.at(0).level > 0);
  const std::optional<PathTable> paths = paths_with_queue_time(derived.reader, *snapshot->tracks[task.schedule],
                                                               task.roots[0], *derived.reader.zone_node(task.roots[0]));
  REQUIRE(paths);
  std::map<std::string, Nanos> self;
  for (const NameRow& row : paths->by_name(derived.reader.dictionary()))
    self[derived.reader.dictionary().text(row.name)] = row.self / 8000;
  CHECK((self == decltype(self){{"job", 10}, {"await", 10}, {"[ready]", 10}, {"[waiting]", 32}}));
}

TEST_CASE("the samples within a zone are those taken while a thread or its task had it open") {
  ScheduledProgram truth(3, 20'000);
  const RandomProgram& program = truth.program;
  const Scope all = Scope::everything(*truth.snapshot, truth.name("cycles"));
  const auto samples_in = [&](uint32_t thread, Range range) {
    const std::vector<Nanos>& times = truth.samples[thread];
    return std::span(std::ranges::lower_bound(times, range.from), std::ranges::lower_bound(times, range.to));
  };
  for (const std::string name : {"zone 0", "zone 3", "job"}) {
    CAPTURE(name);
    std::set<std::pair<uint32_t, Nanos>> inside;
    for (int index = 0; index < std::ssize(program.zones); ++index) {
      const TrueInterval& zone = program.zones[index];
      if (zone.path.back() != name) continue;
      for (const auto& [thread, range] :
           zone.task.empty() ? std::vector{std::pair(zone.thread, truth.range_of(zone))} : truth.runs_in(index)) {
        for (const Nanos time : samples_in(thread, range)) inside.emplace(thread, time);
      }
    }
    Scope scope = all;
    scope.within = truth.name(name);
    CHECK(inside.size() > 100);
    CHECK(count_samples_in(truth, scope) == std::ssize(inside));
  }

  // One call has the samples and the lock waits of the threads that ran it, for as long as they did.
  for (size_t index = 0; index < truth.calls.size(); index += truth.calls.size() / 20) {
    const Call& call = truth.calls[index].first;
    int64_t expected = 0;
    Nanos waited = 0;
    for (const auto& [thread, run] : truth.runs_in(truth.calls[index].second)) {
      expected += std::ssize(samples_in(thread, run));
      for (const TrueInterval& state : program.lock_states)
        waited += state.thread == thread && state.path[1] == "wait" ? run.overlap(state.begin, state.end) : 0;
    }
    Scope scope = all;
    scope.range = {call.zone.begin, call.zone.end};
    scope.task_row = call.track;
    CHECK(count_samples_in(truth, scope) == expected);
    double found = 0;
    for (const auto& [lock, row] : truth.derived.rows(Topic::locks, {.tracks = {call.track}, .call = call.zone}))
      found += row.at("wait_ns");
    CHECK(found == waited);
  }
}

TEST_CASE("a zone with the name of a task is not that task") {
  TaskScript script(1);
  script.enter(0, "outer", 1, 0);
  script.inside(0, EventKind::begin, "load", 10);
  script.inside(0, EventKind::end, "", 20);
  script.enter(0, "load", 2, 30);
  script.leave(0, 40);
  script.builder.finish(50);
  Derived derived(script.builder);
  InventedWatcher watcher(derived, script.builder, 1);
  for (const Nanos time : {5, 15, 16, 35, 45}) watcher.sample(0, time);
  watcher.finish(50);
  const Folder folder;
  const std::string path = derived.live.save(folder / "named");
  CHECK(samples(path, {"--task", "load"}).at("function").samples == 1);
  CHECK(samples(path, {"--within", "load"}).at("function").samples == 3);
}

TEST_CASE("periods are taken over all rows of a task's name, in any number of passes") {
  ScheduledProgram truth(5, 8000);
  const Nanos end = truth.program.end;
  for (const std::string name : {"zone 2", "fiber"}) {
    for (const Range range : {Range(), Range{end / 3, end / 3 * 2}}) {
      NameRow expected;
      for (const auto& [zone, period] : true_periods(truth.program, name, range)) expected.add_finished(period);
      REQUIRE(expected.finished > 1);
      const Scope scope = scope_of_tasks(*truth.snapshot, range);
      Reader& reader = truth.derived.reader;
      CHECK((function_details(reader, *truth.snapshot, scope, truth.name(name)).value().periods == expected));
      for (const size_t most_kept : {1, 7})
        CHECK((periods_in_tasks(reader, *truth.snapshot, scope, truth.name(name), {}, most_kept) == expected));
    }
  }
}

TEST_CASE("Find goes by the same self times, CPU times and periods") {
  ScheduledProgram truth(7, 12'000);
  constexpr Nanos kLeast = 8 * kMicrosecond;
  const auto count = [&](Timing timing, Nanos least) {
    const ZoneQuery query{.name = *Pattern::part("zone 1"),
                          .duration = {least},
                          .thread = *Pattern::expression("^(job|fiber)$"),
                          .timing = timing};
    return std::make_shared<ZoneSearch>(truth.derived.live.capture, query)
        ->count(truth.derived.reader, *truth.snapshot)
        .matches;
  };
  uint64_t by_self = 0;
  uint64_t by_cpu = 0;
  for (const auto& [call, zone] : truth.calls) {
    if (truth.program.zones[zone].path.back() != "zone 1") continue;
    const ScheduledProgram::TrueTimes times = truth.times_of(zone);
    by_self += times.self >= kLeast ? 1 : 0;
    by_cpu += times.unknown == 0 && times.running >= kLeast ? 1 : 0;
  }
  CHECK(by_cpu > 10);
  CHECK(count(Timing::self, kLeast) == by_self);
  CHECK(count(Timing::cpu, kLeast) == by_cpu);
  CHECK(count(Timing::period, 10 * kLeast) ==
        std::ranges::count_if(true_periods(truth.program, "zone 1", {}),
                              [&](const auto& each) { return each.second >= 10 * kLeast; }));
}
