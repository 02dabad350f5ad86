// Tests queries within a state, a task or an inspector's state, against slow references that read every event.
#include <doctest/doctest.h>

#include "client/analysis/calls/callers.hpp"
#include "client/analysis/inspectors/inspection.hpp"
#include "client/analysis/reports/memory.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "tests/client/derive/derived.hpp"
#include "tests/client/derive/random_program.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_scopes");

namespace {

using Path = std::vector<std::string>;

constexpr Nanos kTimeOut = 40 * kMicrosecond;
constexpr const char* kInspector = R"(
inspector watch
  calm  -> alert on message ping
  alert -> late  after 40us
  *     -> calm  on state mode = value 0
)";

/// The states that the test's inspector should find, computed directly from the program's lists.
std::vector<TrueInterval> inspect_slowly(const RandomProgram& program, Nanos start) {
  std::map<Nanos, bool> hits;  // whether it is a ping; no two have one time
  for (const Nanos time : program.pings) hits[time] = true;
  for (const TrueInterval& state : program.states) {
    if (state.path[0] == "value 0") hits[state.begin] = false;
  }
  std::vector<TrueInterval> intervals{{{"calm"}, start}};
  const auto is = [&](const char* state) { return intervals.back().path[0] == state; };
  const auto enter = [&](const char* state, Nanos time) {
    intervals.push_back({{state}, intervals.back().end = time});
  };
  const auto wait_until = [&](Nanos time) {
    if (is("alert") && intervals.back().begin + kTimeOut < time) enter("late", intervals.back().begin + kTimeOut);
  };
  for (const auto& [time, is_ping] : hits) {
    wait_until(time);
    if (is_ping == is("calm")) enter(is_ping ? "alert" : "calm", time);
  }
  wait_until(program.end + 1);
  return intervals;
}

/// A scope, as the stretches of time that it holds.
struct Truth {
  const RandomProgram& program;
  Range range;
  std::vector<Range> open;  // in order
  std::string task;

  [[nodiscard]] Nanos time_in(Nanos begin, Nanos end) const {
    begin = std::max(begin, range.from);
    end = std::min({end, range.to, program.end});
    Nanos sum = 0;
    for (auto each = std::partition_point(open.begin(), open.end(), [&](Range one) { return one.to <= begin; });
         each != open.end() && each->from < end; ++each)
      sum += each->overlap(begin, end);
    return sum;
  }
  [[nodiscard]] Nanos time_in(const TrueInterval& interval) const { return time_in(interval.begin, interval.end); }
  [[nodiscard]] bool holds(Nanos time) const { return time_in(time, time + 1) != 0; }
  [[nodiscard]] bool counts(const TrueInterval& interval) const {
    return interval.end == interval.begin ? holds(interval.begin) : time_in(interval) != 0;
  }
  [[nodiscard]] bool has(const TrueInterval& interval) const { return task.empty() || interval.task == task; }
  [[nodiscard]] bool has(int zone) const { return zone >= 0 && has(program.zones[zone]); }
};

/// Total and self values by call path. Paths without values are left out.
using Tree = std::map<Path, std::array<int64_t, 2>>;

Tree true_tree(const Truth& truth, const std::string& metric) {
  const RandomProgram& program = truth.program;
  Tree tree;
  const auto add = [&](int zone, int64_t value) {
    if (!truth.has(zone) || value == 0) return;
    tree[program.zones[zone].path][1] += value;
    for (; zone >= 0; zone = program.zones[zone].parent) tree[program.zones[zone].path][0] += value;
  };
  for (size_t zone = 0; metric == "time" && zone < program.zones.size(); ++zone) {
    add(static_cast<int>(zone), truth.time_in(program.zones[zone]));
    add(program.zones[zone].parent, -truth.time_in(program.zones[zone]));
  }
  for (const TrueInterval& state : program.task_states) {
    const Nanos time = metric == "time" && state.path[0] != "running" && truth.has(state) ? truth.time_in(state) : 0;
    if (time == 0) continue;
    Path path = program.zones[state.parent].path;
    tree[path][1] -= time;
    path.push_back("[" + state.path[0] + "]");
    for (int64_t& value : tree[path]) value += time;
  }
  for (const TrueWait& wait : program.waits) {
    if (truth.holds(wait.end))
      add(wait.zone, metric == "waits" ? 1 : metric == "wait time" ? wait.end - wait.begin : 0);
  }
  for (const TrueBlock& block : program.blocks) {
    if (truth.holds(block.allocated) && metric == "heap bytes") add(block.zone, block.bytes);
  }
  return tree;
}

void check_tree(Derived& derived, const Scope& scope, NameId metric, const Tree& expected) {
  const CallTree tree = call_tree(derived.reader, *derived.snapshot(), scope, {.metric = metric}).value();
  Tree found;
  for (uint32_t node = 1; node < tree.nodes.size(); ++node) {
    Path path;
    for (const TreeKey key : tree.path_to(node)) path.push_back(derived.reader.dictionary().text(key));
    if (tree.nodes[node].total != 0) found[path] = {tree.nodes[node].total, tree.nodes[node].self};
  }
  CHECK((found == expected));
}

void check_callers(Derived& derived, const Scope& scope, NameId metric, const Tree& tree) {
  const std::string function = "zone 1";
  std::map<std::string, int64_t> expected;
  for (const auto& [path, values] : tree) {
    const auto innermost = std::find(path.rbegin(), path.rend(), function);
    if (innermost == path.rend() || values[1] == 0) continue;
    expected["from " + (innermost + 1 == path.rend() ? "(root)" : innermost[1])] += values[1];
    expected[innermost == path.rbegin() ? "self" : "to " + innermost[-1]] += values[1];
  }

  const Dictionary& dictionary = derived.reader.dictionary();
  const Callers all =
      callers_of(derived.reader, *derived.snapshot(), scope, dictionary.find_name(function).value()).value();
  decltype(expected) found;
  for (size_t column = 0; column < all.metrics.size(); ++column) {
    if (all.metrics[column].name != metric) continue;
    const auto add = [&](const std::string& key, const CallerRow& caller_row) {
      if (caller_row.attributed.at(column) != 0) found[key] += caller_row.attributed[column];
    };
    add("self", all.function);
    for (const CallerRow& each : all.callers)
      add("from " + (each.name == CallerRow::kRoot ? "(root)" : dictionary.text(each.name)), each);
    for (const CallerRow& each : all.callees) add("to " + dictionary.text(each.name), each);
  }
  CHECK((found == expected));
}

void check_statistics(Derived& derived, const Scope& scope, const Truth& truth) {
  const RandomProgram& program = truth.program;
  // A length is all of a zone's time in the state, also what lies outside the range.
  const Truth unclipped{program, {}, truth.open};
  std::map<std::string, NameRow> expected;
  for (const TrueInterval& zone : program.zones) {
    if (!truth.has(zone) || !truth.counts(zone)) continue;
    NameRow& row = expected[zone.path.back()];
    if (zone.end == kEndOfTime) ++row.unfinished;
    if (zone.end != kEndOfTime) row.add_finished(unclipped.time_in(zone));
    if (std::count(zone.path.begin(), zone.path.end(), zone.path.back()) == 1) row.inclusive += truth.time_in(zone);
    row.self += truth.time_in(zone);
    if (zone.parent >= 0) expected[program.zones[zone.parent].path.back()].self -= truth.time_in(zone);
  }
  for (const TrueInterval& state : program.task_states) {
    const Nanos time = state.path[0] != "running" && truth.has(state) ? truth.time_in(state) : 0;
    if (time == 0) continue;
    expected["[" + state.path[0] + "]"].merge({.inclusive = time, .self = time});
    expected[program.zones[state.parent].path.back()].self -= time;
  }
  const auto numbers_of = [](const NameRow& row) {
    return std::tuple(row.finished, row.unfinished, row.inclusive, row.self, row.min, row.max, row.sum);
  };
  const FlatTable flat = flat_table(derived.reader, *derived.snapshot(), scope, Grouping::name).value();
  for (const FlatRow& row : flat.rows) {
    const std::string& name = derived.reader.dictionary().text(row.name);
    CAPTURE(name);
    CHECK((numbers_of(row) == numbers_of(expected[name])));
    expected.erase(name);
  }
  CHECK(expected.empty());
}

void check_zones(Derived& derived, const Scope& scope, const Truth& truth) {
  for (const std::string name : {"time", "waits", "wait time", "heap bytes"}) {
    CAPTURE(name);
    const NameId metric = name == "time" ? Metric::kTime : derived.reader.dictionary().find_name(name).value();
    const Tree tree = true_tree(truth, name);
    check_tree(derived, scope, metric, tree);
    check_callers(derived, scope, metric, tree);
  }
  check_statistics(derived, scope, truth);
}

void check_frames(Derived& derived, const Scope& scope, const Truth& truth) {
  constexpr Nanos kBudget = 200 * kMicrosecond;
  const std::vector<Nanos>& boundaries = truth.program.builder.frames;
  std::vector<Nanos> lengths;
  for (size_t index = 1; index < boundaries.size(); ++index) {
    if (truth.time_in(boundaries[index - 1], boundaries[index]) != 0)
      lengths.push_back(boundaries[index] - boundaries[index - 1]);
  }
  std::sort(lengths.begin(), lengths.end());
  const std::shared_ptr<const Snapshot> snapshot = derived.snapshot();
  const FrameReport found =
      frame_report(derived.reader, *snapshot, frame_series(*snapshot).at(0), scope, kBudget).value();
  REQUIRE(found.lengths.count == lengths.size());
  if (lengths.empty()) return;
  CHECK(found.lengths.min == lengths.front());
  CHECK(found.lengths.percentiles[0] == lengths[(lengths.size() - 1) / 2]);
  CHECK(found.lengths.max == lengths.back());
  CHECK(found.over_budget == lengths.end() - std::upper_bound(lengths.begin(), lengths.end(), kBudget));
}

/// Checks the total time and, with a `count_key`, the number of the intervals that `is_wanted` selects.
void check_intervals(Numbers found, const std::string& time_key, const std::string& count_key, const Truth& truth,
                     const std::vector<TrueInterval>& intervals,
                     const std::function<bool(const TrueInterval&)>& is_wanted) {
  CAPTURE(time_key);
  double time = 0;
  double count = 0;
  for (const TrueInterval& interval : intervals) {
    time += is_wanted(interval) ? static_cast<double>(truth.time_in(interval)) : 0;
    count += is_wanted(interval) && truth.counts(interval) ? 1 : 0;
  }
  CHECK(found[time_key] == time);
  if (!count_key.empty()) CHECK(found[count_key] == count);
}

void check_reports(Derived& derived, const Scope& scope, const Truth& truth) {
  const RandomProgram& program = truth.program;
  auto locks = derived.rows(Topic::locks, scope);
  for (const std::string name : {"single", "pair"}) {
    for (const std::string state : {"wait", "hold"}) {
      // An interval of length 0 at the exact moment of a task switch may fall on either side.
      check_intervals(locks[name], state + "_ns", truth.task.empty() ? state + "_count" : "", truth,
                      program.lock_states, [&](const TrueInterval& interval) {
                        return truth.has(interval) && interval.path == Path{name, state};
                      });
    }
  }
  auto tasks = derived.rows(Topic::tasks, scope);
  for (const std::string name : {"job", "fiber"}) {
    for (const std::string state : {"running", "ready", "waiting"}) {
      check_intervals(tasks[name], state + "_ns", state == "running" ? "runs" : "", truth, program.task_states,
                      [&](const TrueInterval& interval) {
                        return truth.has(interval) && interval.task == name && interval.path[0] == state;
                      });
    }
  }
  if (!truth.task.empty()) return;
  auto spans = derived.rows(Topic::spans, scope);
  for (const std::string name : {"get", "put"})
    check_intervals(spans[name], "inclusive_ns", "count", truth, program.spans,
                    [&](const TrueInterval& interval) { return interval.path[0] == name; });
  auto states = derived.rows(Topic::states, scope);
  for (const std::string value : {"value 0", "value 1", "value 2"})
    check_intervals(states["mode = " + value], "time_ns", "entries", truth, program.states,
                    [&](const TrueInterval& interval) { return interval.path[0] == value; });
  CHECK(derived.rows(Topic::flows, scope)["flow"]["count"] ==
        std::count_if(program.flows.begin(), program.flows.end(), [&](Range flow) { return truth.holds(flow.to); }));
}

Numbers heap_of(Derived& derived, const Scope& scope, Moment moment = {}) {
  return Derived::rows_of(memory_report(derived.reader, *derived.snapshot(), scope, moment).value().pools)["heap"];
}

void check_memory(Derived& derived, const RandomProgram& program) {
  std::map<Nanos, int64_t> changes;
  for (const TrueBlock& block : program.blocks) {
    changes[block.allocated] += block.bytes;
    if (block.freed != kEndOfTime) changes[block.freed] -= block.bytes;
  }
  int64_t live = 0;
  int64_t peak = 0;
  for (const auto& [time, change] : changes) peak = std::max(peak, live += change);
  CHECK(heap_of(derived, derived.everything())["live_bytes"] == live);
  CHECK(heap_of(derived, derived.everything())["peak_bytes"] == peak);
  CHECK(heap_of(derived, derived.everything(), {true})["live_bytes"] == peak);

  for (const TrueInterval& state : {program.states[1], program.states[program.states.size() / 2]}) {
    Scope scope = derived.everything();
    scope.area = derived.state("mode=" + state.path[0]);
    Truth truth{program};
    for (const TrueInterval& each : program.states) {
      if (each.path == state.path) truth.open.push_back({each.begin, each.end});
    }
    int64_t allocated = 0;
    live = 0;
    for (const TrueBlock& block : program.blocks) {
      allocated += truth.holds(block.allocated) ? block.bytes : 0;
      live += block.allocated < state.begin && block.freed >= state.begin ? block.bytes : 0;
    }
    CHECK(heap_of(derived, scope)["bytes"] == allocated);
    CHECK(heap_of(derived, derived.everything(), {false, state.begin - 1})["live_bytes"] == live);
  }
}

}  // namespace

TEST_CASE("scoped queries equal their twins") {
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    RandomProgram program(seed, seed <= 2 ? 150'000 : 6000);
    Derived derived(program.builder);
    CHECK(derived.snapshot()->problems == ProblemCounts{});
    REQUIRE(inspect(derived.live.capture, {}, kInspector).ok());
    const std::vector<TrueInterval> inspected = inspect_slowly(program, derived.snapshot()->begin);
    check_memory(derived, program);

    std::mt19937_64 random(seed);
    for (int round = 0; round < 12; ++round) {
      CAPTURE(round);
      Scope scope = derived.everything();
      if (round >= 6) {
        const auto [from, to] = std::minmax({random() % program.end, random() % program.end});
        scope.range = {static_cast<Nanos>(from), static_cast<Nanos>(to)};
      }
      Truth truth{program, scope.range, {Range()}, round % 2 == 0 ? "" : random() % 2 == 0 ? "job" : "fiber"};
      if (!truth.task.empty())
        narrow_to_task(*derived.snapshot(), derived.reader.dictionary(),
                       derived.live.capture.dictionary.add_name(truth.task), scope);
      if (round % 3 != 0) {
        const std::vector<TrueInterval>& intervals = round % 3 == 1 ? program.states : inspected;
        const std::string value = intervals[random() % intervals.size()].path[0];
        scope.area = derived.state((round % 3 == 1 ? "mode=" : "watch=") + value);
        truth.open.clear();
        for (const TrueInterval& interval : intervals) {
          if (interval.path[0] == value) truth.open.push_back({interval.begin, interval.end});
        }
      }
      check_zones(derived, scope, truth);
      check_reports(derived, scope, truth);
      if (truth.task.empty()) check_frames(derived, scope, truth);
    }
  }
}

TEST_CASE("an inspector that follows a live capture finds what one finds afterwards") {
  RandomProgram program(7, 20'000);
  const Bytes stream = program.builder.bytes();
  Derived derived;
  Inspection inspection(derived.live.capture, *parse_inspectors(kInspector));
  std::vector<double> entries;
  for (size_t part = 1; part <= 50; ++part) {
    derived.live.catch_up(stream.first(stream.size() * part / 50));
    REQUIRE(inspection.advance().ok());
    entries.push_back(derived.rows(Topic::states)["watch = alert"]["entries"]);
  }
  CHECK(entries[10] > 0);
  CHECK(entries[10] < entries[30]);
  const std::vector<TrueInterval> inspected = inspect_slowly(program, derived.snapshot()->begin);
  auto states = derived.rows(Topic::states);
  for (const std::string state : {"calm", "alert", "late"})
    check_intervals(states["watch = " + state], "time_ns", "entries", {program, {}, {Range()}}, inspected,
                    [&](const TrueInterval& interval) { return interval.path[0] == state; });
}
