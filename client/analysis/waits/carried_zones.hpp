// Translates between a task's own zones and their copies on the threads that ran the task.
//
// A thread's `carrier` track has a zone for each run of a task. Under that zone are copies of the task's zones, clipped
// to the run and at the same depths as in the task. The copies are only for showing: they have no texts, numbers or
// amounts, and no query counts them. A capture of release 0.1.0 has the runs without copies.
//
// Each function reads only a leaf or two. With a non-blocking Reader, an answer is right only if the reader has had no
// cache misses.
#pragma once

#include "client/analysis/calls/function_details.hpp"
#include "client/capture/model/task_tracks.hpp"

namespace kymo::analysis {

/// The whole zone of the task that a zone of a carrier is a copy of. For a run, that is the task itself. None if
/// `carried` is on no carrier, or if a cut has left the task out.
std::optional<Call> task_call_of(Reader& reader, const Snapshot& snapshot, const Call& carried);

/// The copy of a task's zone on the thread that ran the zone at `time`, or nearest to it. Where the carrier is not that
/// deep, it is the innermost copy around the zone. None if `in_task` is in no task, or has never run.
std::optional<Call> carried_call_of(Reader& reader, const Snapshot& snapshot, const Call& in_task, Nanos time);

/// The carrier of the thread that runs the task at `time`, or leaves it then. kNoTrack if there is none, or if
/// `task_track` is no `task` track.
TrackIndex carrier_at(Reader& reader, const Snapshot& snapshot, TrackIndex task_track, Nanos time);

}  // namespace kymo::analysis
