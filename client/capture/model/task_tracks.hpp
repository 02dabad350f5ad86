// Finds the tracks that tie tasks to threads: a thread's carrier, and the rows of the tasks of one name.
#pragma once

#include <span>

#include "client/capture/model/snapshot.hpp"

namespace kymo::capture {

/// A carrier has copies of a task's zones down to this many levels, of which the run is the first.
constexpr uint32_t kMostCarriedLevels = 64;

struct TaskTracks {
  std::unordered_map<TrackIndex, TrackIndex> carriers;                            // by thread
  std::map<std::pair<uint32_t, uint32_t>, TrackIndex> rows_by_id;                 // by stream and `Track::id`
  std::map<std::pair<uint32_t, std::string_view>, std::vector<TrackIndex>> rows;  // by stream and name
};

/// A run's zone on a carrier has this as its number, to say which `task` track the task is on. Unlike a track's index,
/// its id survives cuts and merges.
constexpr int64_t number_of_task_row(uint32_t track_id) {
  return int64_t{track_id} - kFirstTrackId;
}

/// The carrier of a thread's track of zones, or kNoTrack. `thread` may be kNoTrack.
TrackIndex carrier_of(const Snapshot& snapshot, TrackIndex thread);

/// The stream's `task` track with that `number_of_task_row`, or kNoTrack.
TrackIndex task_row_numbered(const Snapshot& snapshot, uint32_t stream, int64_t number);

/// The stream's `task` tracks of that name, in ascending order.
std::span<const TrackIndex> task_rows_named(const Snapshot& snapshot, uint32_t stream, std::string_view name);

}  // namespace kymo::capture
