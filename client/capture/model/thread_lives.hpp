// When each thread lived, as far as its tracks of zones, scheduling and samples tell together. A thread's life is its
// wall time: whatever part of it the schedule does not cover is unknown.
#pragma once

#include "client/capture/model/snapshot.hpp"

namespace kymo::capture {

struct ThreadLife {
  Nanos begin = 0;
  Nanos end = 0;
  TrackIndex accounted_samples = kNoTrack;  // see TrackRecord::is_accounted
};

struct ThreadLives {
  IndexedVector<TrackIndex, ThreadLife> by_track;
  IndexedVector<ProcessIndex, uint8_t> has_states;  // 1 if any thread of the process has its states in a schedule
};

/// The life of the thread that the track describes. It begins at the thread's first sign within the capture. It ends
/// with the thread, or if that end was not observed, with its process or its streams. For a track that describes no
/// thread, it is the time of the track's zones.
const ThreadLife& life_of(const Snapshot& snapshot, TrackIndex track_index);

/// Whether the states of any thread of the process were recorded. The process may be kNoProcess.
bool has_scheduled_threads(const Snapshot& snapshot, ProcessIndex process_index);

}  // namespace kymo::capture
