// Tests what the timeline says and shows of a task whose thread is blocked.
#include <doctest/doctest.h>

#include "client/analysis/waits/scheduling.hpp"
#include "client/viewer/timeline/columns/task_columns.hpp"
#include "client/viewer/timeline/describe/description.hpp"
#include "tests/client/derive/tasks/scheduled_program.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("task_views");

namespace {

/// "load" lasts from 10 to 90 ms. Thread 0 runs it until 40, and is blocked from 20 to 30. The task waits until 50, and
/// is ready until 60. Thread 1 then runs it on core 1, and is not observed from 80 on.
struct BlockedFiber {
  explicit BlockedFiber(bool has_schedules) {
    script.enter(0, "fiber", 1, 0);
    script.inside(0, EventKind::begin, "load", 10 * kMillisecond);
    script.inside(0, EventKind::zone_number, "", 10 * kMillisecond, 77);
    script.leave(0, 40 * kMillisecond);
    script.ready(1, "fiber", 1, 50 * kMillisecond);
    script.enter(1, "fiber", 1, 60 * kMillisecond);
    script.inside(1, EventKind::zone_text, "", 70 * kMillisecond, 0, "rock");
    script.inside(1, EventKind::end, "", 90 * kMillisecond);
    script.leave(1, 100 * kMillisecond);
    script.builder.finish(100 * kMillisecond);
    derived.live.catch_up(script.builder.bytes());
    if (has_schedules) {
      InventedWatcher watcher(derived, script.builder, 2);
      watcher.state(0, RunState::running, {0, 20 * kMillisecond});
      watcher.state(0, RunState::blocked, {20 * kMillisecond, 30 * kMillisecond});
      watcher.state(0, RunState::running, {30 * kMillisecond, 100 * kMillisecond});
      watcher.state(1, RunState::running, {0, 80 * kMillisecond}, 1);
      watcher.finish(100 * kMillisecond);
    }
    snapshot = derived.snapshot();
  }

  /// The facts of the copy at that time on the thread, without their shares.
  std::string facts_at(uint32_t thread, Nanos milliseconds, Detail detail) {
    const TrackIndex carrier = track_of_thread(*snapshot, TrackKind::carrier, thread);
    const Nanos time = milliseconds * kMillisecond;
    const TimelineItem item{.track = {DisplayKind::zones, carrier},
                            .zone = zone_near(derived.reader, *snapshot->tracks[carrier], 1, time, 0),
                            .time = time};
    const Description description = describe_item(derived.reader, *snapshot, item, detail).value();
    std::string text;
    for (const Fact& fact : description.facts)
      text += fact.name + " " + fact.value.substr(0, fact.value.find(" ·")) + "; ";
    return text;
  }

  TaskScript script{2};
  Derived derived;
  std::shared_ptr<const Snapshot> snapshot;
};

}  // namespace

TEST_CASE("a copy is described as the task's whole zone") {
  BlockedFiber fiber(true);
  const std::string facts = fiber.facts_at(0, 25, Detail::full);
  CAPTURE(facts);
  for (const char* part : {"Duration 80.00 ms; Self time 60.00 ms; Running 40.00 ms; Runnable 0 ns; Blocked 10.00 ms; ",
                           "Ready 10.00 ms; Waiting 10.00 ms; Not observed 10.00 ms; ", "Cores 0, 1; ",
                           "Task fiber; Threads thread 0, thread 1; Number 77; Text rock; "})
    CHECK(contains(facts, part));
  CHECK(fiber.facts_at(1, 65, Detail::full) == facts);
  CHECK(contains(fiber.facts_at(0, 25, Detail::brief), "Here blocked; "));
  CHECK(contains(fiber.facts_at(1, 65, Detail::brief), "Here core 1; "));
  CHECK(contains(fiber.facts_at(1, 85, Detail::brief), "Here not observed; "));

  const std::string unscheduled = BlockedFiber(false).facts_at(0, 25, Detail::full);
  CHECK(contains(unscheduled, "On a thread 60.00 ms; Ready 10.00 ms; Waiting 10.00 ms; "));
  CHECK_FALSE(contains(unscheduled, "Running"));
}

TEST_CASE("a task's band has the states and cores of its threads") {
  for (const bool has_schedules : {true, false}) {
    BlockedFiber fiber(has_schedules);
    Reader& reader = fiber.derived.reader;
    const Track& task = *fiber.snapshot->tracks[scope_for(TrackKind::task, *fiber.snapshot, {}).tracks.at(0)];
    TimeView view;
    view.resize(100);
    view.show({0, 100 * kMillisecond}, 0);
    std::vector<ZoneColumn> cells = zone_columns(reader, *fiber.snapshot->tracks[task.schedule], view, 0, 2);
    show_thread_states(reader, *fiber.snapshot, task, view, std::span(cells).first(100), std::span(cells).last(100));
    std::string band;
    for (size_t column = 5; column < 100; column += 10) {
      const LabelId core = cells[100 + column].label;
      band += core != kNoLabel ? std::to_string(core_of(reader.dictionary(), core))
                               : std::string(name_of_state(reader.dictionary().state_of(cells[column].label)));
      band += ";";
    }
    CHECK(band == (has_schedules ? "0;0;[blocked];0;[waiting];[ready];1;1;;;" : "0;0;0;0;[waiting];[ready];0;0;0;0;"));
  }
}
