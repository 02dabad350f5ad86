// Looks up runs: the times from when a thread enters a task until it leaves the task. A run is on two tracks: the
// task's states, where it names the thread, and the thread's carrier, where it names the task's row. With a
// non-blocking Reader, an answer is complete only if the reader has had no cache misses.
#pragma once

#include "client/analysis/zones/row_walk.hpp"
#include "client/capture/model/task_tracks.hpp"

namespace kymo::analysis {

/// A cut capture may lack either track.
struct TaskRun {
  TrackIndex task = kNoTrack;    // the `task` track
  TrackIndex thread = kNoTrack;  // the thread's track of zones
  Range range;
};

/// The states of a `task` track, or null for any other track.
inline const Track* task_states_of(const Snapshot& snapshot, const Track& track) {
  const bool has_states = track.kind == TrackKind::task && track.schedule < snapshot.tracks.size();
  return has_states ? snapshot.tracks[track.schedule].get() : nullptr;
}

/// The thread that a label of a task's running state stands for, or kNoTrack.
TrackIndex thread_of_run(const Snapshot& snapshot, const Dictionary& dictionary, LabelId label);

/// The `task` track that a run is of, or kNoTrack. `run` is an outermost zone of `leaf`, a leaf of `carrier`.
TrackIndex task_of_run(Reader& reader, const Snapshot& snapshot, const Track& carrier, const NodeRef& ref,
                       const ZoneLeaf& leaf, const Zone& run);

/// Visits the whole runs of a `task` track that touch the range, until `visit` returns false.
void visit_runs(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range, WalkOrder order,
                const std::function<bool(const TaskRun&)>& visit);

/// The run of a `task` track that is under way at `time`, or else one that ends then.
std::optional<TaskRun> run_of_task_at(Reader& reader, const Snapshot& snapshot, TrackIndex task, Nanos time);

/// The thread's last run that begins before the range's end, if it ends after the range's start. `thread` is a track of
/// zones, or kNoTrack.
std::optional<TaskRun> last_run_on(Reader& reader, const Snapshot& snapshot, TrackIndex thread, Range range);

}  // namespace kymo::analysis
