#include "client/analysis/waits/task_scheduling.hpp"

#include "client/analysis/cut_window.hpp"
#include "client/analysis/waits/task_runs.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/thread_lives.hpp"

namespace kymo::analysis {

TaskTimes task_times(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range) {
  TaskTimes times;
  const Track* states = task_states_of(snapshot, *snapshot.tracks[task]);
  if (states == nullptr) return times;
  for (const NameRow& row : zone_totals(reader, *states, range)) {
    const Name& name = reader.dictionary().name(row.name);
    if (name.state == RunState::running) std::tie(times.on_threads, times.runs) = std::pair(row.inclusive, row.count());
    if (name.state == RunState::ready) times.ready = row.inclusive;
    if (name.state == RunState::waiting) times.waiting = row.inclusive;
    if (name.core != kNoCore) times.cores[name.core] = row.inclusive;
  }
  return times;
}

bool has_thread_states(const Snapshot& snapshot, const Track& task) {
  return has_scheduled_threads(snapshot, task.process);
}

TrackIndex schedule_of_run(const Snapshot& snapshot, TrackIndex thread) {
  const TrackIndex schedule = thread != kNoTrack ? snapshot.tracks[thread]->schedule : kNoTrack;
  return schedule != kNoTrack && snapshot.tracks[schedule]->precision != Precision::edges ? schedule : kNoTrack;
}

Scheduling scheduling_of_task(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range,
                              const std::function<Scheduling(TrackIndex thread, Range part)>& of_thread) {
  const TaskTimes own = task_times(reader, snapshot, task, range);
  Scheduling all{.precision = Precision::exact};
  if (has_thread_states(snapshot, *snapshot.tracks[task])) {
    visit_runs(reader, snapshot, task, range, WalkOrder::forwards, [&](const TaskRun& run) {
      const Range part = clipped(run.range, range);
      if (part.from < part.to && schedule_of_run(snapshot, run.thread) != kNoTrack)
        all.merge(of_thread(run.thread, part));
      return true;
    });
  } else {
    all.cores = own.cores;
  }
  all.unknown = std::max<Nanos>(own.on_threads - all.running - all.runnable - all.blocked, 0);
  all.wall = own.on_threads;
  for (const Nanos queued : {own.ready, own.waiting}) add_to(all.wall, queued);
  add_to(all.runnable, all.ready = own.ready);
  add_to(all.blocked, all.waiting = own.waiting);
  return all;
}

}  // namespace kymo::analysis
