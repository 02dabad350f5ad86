// Tests critical paths and links that go through tasks.
#include <doctest/doctest.h>

#include "client/analysis/waits/path_report.hpp"
#include "tests/client/derive/tasks/scheduled_program.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("task_paths");

namespace {

constexpr Nanos kTick = kMillisecond;
constexpr uint64_t kIdleWait = 4;

/// Thread 0 waits from 1 to 60 for the worker, thread 1. That runs "scene", which awaits "batch" on thread 2, whose
/// "intern" is blocked from 12 to 41 until thread 3 lets it go on: by a traced lock, or only by the kernel.
struct Stall {
  explicit Stall(bool is_traced) {
    using enum EventKind;
    StreamBuilder& builder = script.builder;
    builder.begin(0, "wait for jobs", 0);
    builder.event(0, wait, "done", 1 * kTick, 9, fields_of({kIdleWait}));
    builder.event(0, idled, "", 60 * kTick, 59 * kTick);
    builder.end(0, 61 * kTick);

    script.enter(1, "scene", 1, 2 * kTick);
    script.leave(1, 6 * kTick);
    script.enter(1, "scene", 1, 50 * kTick);
    script.leave(1, 56 * kTick);
    builder.event(1, notify, "done", 58 * kTick, 9);

    script.enter(2, "batch", 2, 8 * kTick);
    script.inside(2, begin, "intern", 10 * kTick);
    if (is_traced) {
      builder.event(2, wait, "strings", 12 * kTick, 7, fields_of({0}));
      script.inside(2, waited, "", 41 * kTick, 29 * kTick);
    }
    script.inside(2, end, "", 44 * kTick);
    script.leave(2, 46 * kTick);
    script.ready(2, "scene", 1, 48 * kTick);

    builder.begin(3, "load", 0);
    if (is_traced) builder.event(3, acquire, "strings", 1 * kTick, 7);
    if (is_traced) builder.event(3, release, "strings", 40 * kTick, 7);
    builder.end(3, 42 * kTick);
    builder.finish(70 * kTick);
    derived.live.catch_up(builder.bytes());

    InventedWatcher watcher(derived, builder, 4);
    for (const uint32_t thread : {0, 1, 3}) watcher.state(thread, RunState::running, {0, 70 * kTick});
    watcher.state(2, RunState::running, {0, 12 * kTick});
    watcher.state(2, RunState::blocked, {12 * kTick, 40 * kTick});
    watcher.state(2, RunState::running, {40 * kTick, 70 * kTick});
    watcher.wake(3, 2, 40 * kTick, 28 * kTick);
    watcher.finish(70 * kTick);
    snapshot = derived.snapshot();
  }

  Call call_named(TrackKind kind, const std::string& name) {
    const Dictionary& dictionary = derived.reader.dictionary();
    for (const Call& call : all_calls(derived.reader, *snapshot, kind)) {
      if (dictionary.text(dictionary.label(call.zone.label).name) == name) return call;
    }
    throw std::runtime_error("no zone is named " + name);
  }

  std::string path_of(const Call& call) {
    std::string text;
    for (const PathStep& step : critical_path(derived.reader, *snapshot, call)) {
      text += snapshot->tracks[step.track]->name + " " + std::to_string(step.range.from / kTick) + "-" +
              std::to_string(step.range.to / kTick) + (step.next ? " " + describe(*step.next) : "") + "; ";
    }
    return text;
  }

  TaskScript script{4};
  Derived derived;
  std::shared_ptr<const Snapshot> snapshot;
};

}  // namespace

TEST_CASE("a path goes from a worker into the tasks that it ran, and on to what held them up") {
  const std::string start = "thread 0 0-1; thread 1 1-2; scene 2-6; thread 2 6-8; batch 8-12; ";
  const std::string end = "thread 2 46-48 woke scene; scene 50-56; thread 1 56-58 woke done; thread 0 60-61; ";
  Stall traced(true);
  CHECK(traced.path_of(traced.call_named(TrackKind::zones, "wait for jobs")) ==
        start + "thread 3 12-40 released strings; batch 41-46; " + end);
  Stall untraced(false);
  CHECK(untraced.path_of(untraced.call_named(TrackKind::zones, "wait for jobs")) ==
        start + "thread 3 12-40 woke futex; batch 40-46; " + end);
  for (const TrackKind kind : {TrackKind::task, TrackKind::carrier})
    CHECK(untraced.path_of(untraced.call_named(kind, "intern")) ==
          "batch 10-12; thread 3 12-40 woke futex; batch 40-44; ");
}

TEST_CASE("a task's step has its thread's states and name") {
  Stall stall(true);
  const Call intern = stall.call_named(TrackKind::task, "intern");
  const Call scene = stall.call_named(TrackKind::task, "scene");
  const Report report = report_of(stall.derived.reader, *stall.snapshot,
                                  {{intern.track, {10 * kTick, 44 * kTick}}, {scene.track, {2 * kTick, 56 * kTick}}});
  CHECK(report.table.rows[0].title == "batch on thread 2: intern");
  CHECK(report.table.rows[0].values[PathColumn::running] == 6 * kTick);
  CHECK(report.table.rows[0].values[PathColumn::blocked] == 28 * kTick);
  CHECK(report.table.rows[1].title == "scene on thread 1: scene [waiting]");
  CHECK(report.table.rows[1].values[PathColumn::runnable] == 2 * kTick);
}

TEST_CASE("a hand-over to a task is one link, of its zone, its copy and its thread's wait") {
  for (const bool is_traced : {true, false}) {
    Stall stall(is_traced);
    std::vector<Call> calls{stall.call_named(TrackKind::task, "intern"),
                            stall.call_named(TrackKind::carrier, "intern")};
    if (is_traced) calls.push_back(stall.call_named(TrackKind::lock_user, "waiting for strings"));
    for (const Call& call : calls) {
      const std::vector<CausalLink> links = links_of(stall.derived.reader, *stall.snapshot, call, LinkEnd::arrival, 10);
      REQUIRE(links.size() == 1);
      CHECK(links[0].name == (is_traced ? "strings" : "futex"));
      CHECK(zone_at(stall.derived.reader, *stall.snapshot, links[0], LinkEnd::arrival).value().zone == calls[0].zone);
    }
  }
}

TEST_CASE("the paths of a random program have no gap, and give no thread the time of a task's run") {
  ScheduledProgram truth(8, 5000);
  const Snapshot& snapshot = *truth.snapshot;
  std::vector<Call> calls = all_calls(truth.derived.reader, snapshot, TrackKind::zones);
  for (const auto& [call, zone] : truth.calls) calls.push_back(call);
  size_t steps_in_tasks = 0;
  for (size_t index = 0; index < calls.size(); index += 7) {
    const FoundZone& zone = calls[index].zone;
    const std::vector<PathStep> path = critical_path(truth.derived.reader, snapshot, calls[index]);
    REQUIRE(path.back().range.to == zone.end);
    for (size_t number = 0; number < path.size(); ++number) {
      const PathStep& step = path[number];
      REQUIRE(step.range.from <= step.range.to);
      if (step.next) REQUIRE(step.next->from_time == step.range.to);
      if (number + 1 < path.size())
        REQUIRE(path[number + 1].range.from == (step.next ? step.next->to_time : step.range.to));
      const Track& track = *snapshot.tracks[step.track];
      if (track.kind == TrackKind::task) {
        steps_in_tasks += snapshot.tracks[calls[index].track]->kind == TrackKind::zones ? 1 : 0;
        continue;
      }
      Nanos longest = 0;
      for (const TrueInterval& state : truth.program.task_states) {
        if (state.path[0] == "running" && 100 + state.thread == track.system_id)
          longest = std::max(longest, step.range.overlap(state.begin, state.end));
      }
      REQUIRE(longest <= (zone.end - zone.begin) / 1000);
    }
  }
  CHECK(steps_in_tasks > 100);
}
