// Finds the tracks that describe one thread. The program's own links are on its track of zones, the kernel's wake-ups
// are on its schedule, and a thread may lack either.
#pragma once

#include <map>

#include "client/analysis/range.hpp"
#include "client/capture/model/snapshot.hpp"

namespace kymo::analysis {

struct ThreadTracks {
  TrackIndex own = kNoTrack;  // the thread's or task's zones; it may have only links
  TrackIndex samples = kNoTrack;
  std::vector<TrackIndex> schedules;  // one for each stream that observed the thread
  TrackIndex shown{0};                // the first of the above that has zones, which stands for the thread
};

class ThreadFinder {
 public:
  explicit ThreadFinder(const Snapshot& snapshot) : snapshot_(snapshot) {}

  /// `track_index` is any track of a thread or a task. Any other track is its own `own` track. `time` chooses among the
  /// tracks of zones that a thread has before and after an exec.
  ThreadTracks find(TrackIndex track_index, Nanos time);

 private:
  using Identity = std::tuple<ProcessIndex, uint32_t, TrackIndex>;

  const Snapshot& snapshot_;
  std::map<Identity, std::vector<TrackIndex>> threads_;  // filled at the first use
};

}  // namespace kymo::analysis
