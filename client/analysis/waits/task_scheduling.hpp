// What a task did over a range: its own states, and within its runs, the states of the threads that ran it. With a
// non-blocking Reader, an answer is complete only if the reader has had no cache misses.
#pragma once

#include "client/analysis/waits/scheduling.hpp"

namespace kymo::analysis {

/// What a task's own states tell. The cost does not depend on the number of runs.
struct TaskTimes {
  Nanos on_threads = 0;
  Nanos ready = 0;
  Nanos waiting = 0;
  uint64_t runs = 0;
  std::map<uint32_t, Nanos> cores;  // the time on threads, by the core on which the task was entered
};

/// `task` is a `task` track.
TaskTimes task_times(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range);

/// Whether the states of the threads that run the task were to be recorded. If not, the task's own states are all that
/// there is to know.
bool has_thread_states(const Snapshot& snapshot, const Track& task);

/// The schedule that says what a thread did during a run, or kNoTrack if that is unknown. `thread` may be kNoTrack.
TrackIndex schedule_of_run(const Snapshot& snapshot, TrackIndex thread);

/// Adds up `of_thread` over the runs of a `task` track. The time for which the task was ready counts as runnable, and
/// that for which it was waiting as blocked. The wall time is the part of the range in which the track had a task.
Scheduling scheduling_of_task(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range,
                              const std::function<Scheduling(TrackIndex thread, Range part)>& of_thread);

}  // namespace kymo::analysis
