// What the scheduler did with threads. With a Reader that does not wait, an answer is whole only if it has had no
// misses.
#pragma once

#include <map>

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// Of one thread over a range. Time before it was watched is in none of these.
struct Scheduling {
  Precision precision = Precision::exact;
  Nanos running = 0;
  Nanos preempted = 0;  // or not yet run
  Nanos blocked = 0;    // until it runs again, since an ordinary user cannot see it being woken
  uint64_t switches = 0;
  uint64_t preemptions = 0;  // among those
  uint64_t migrations = 0;
  std::map<uint32_t, Nanos> cores;
};

/// `track_index` is that of any of the thread's tracks. None if it has no schedule.
std::optional<Scheduling> scheduling_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range);

/// A caution if CPU samples of that `weight` cover less than half of the time that the scope's threads ran, or else
/// empty.
std::string unsampled_time(Reader& reader, const Snapshot& snapshot, const Scope& scope, Nanos weight);

/// Null if it has none.
const Series* migrations_of(const Snapshot& snapshot, TrackIndex schedule);

/// One track for each of the system's threads: its zones if it has any. The servers' own are left out.
std::vector<TrackIndex> distinct_threads(const Snapshot& snapshot);

uint32_t count_cores(const Snapshot& snapshot);

/// The least precise of the schedules. None if there are none.
std::optional<Precision> precision_of(const Snapshot& snapshot);

/// The core of a label from a schedule's second row.
inline uint32_t core_of(const Dictionary& dictionary, LabelId label) {
  return dictionary.site_of_label(label).core.value_or(kNoCore);
}

/// The schedule that a label from a core's track stands for.
std::optional<TrackIndex> occupant_of(const Snapshot& snapshot, const Dictionary& dictionary, LabelId label);

/// "0-3, 8".
std::string list_cores(const std::map<uint32_t, Nanos>& cores);

}  // namespace kymo::analysis
