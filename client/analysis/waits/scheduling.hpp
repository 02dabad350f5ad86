// What the scheduler did with threads. With a non-blocking Reader, an answer is complete only if the reader has had no
// cache misses.
#pragma once

#include <map>

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// One thread's scheduling over a range. Time before the thread was observed is not counted.
struct Scheduling {
  Precision precision = Precision::exact;
  Nanos running = 0;
  Nanos preempted = 0;  // or not yet run
  Nanos blocked = 0;    // until the thread runs again, since an ordinary user cannot see wake-ups
  uint64_t switches = 0;
  uint64_t preemptions = 0;  // how many of the switches were preemptions
  uint64_t migrations = 0;
  std::map<uint32_t, Nanos> cores;
};

/// `track_index` may be any of the thread's tracks. Returns nullopt if the thread has no schedule.
std::optional<Scheduling> scheduling_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range);

/// A caution if CPU samples of that `weight` cover less than half of the time that the scope's threads ran, or else
/// empty.
std::string unsampled_time(Reader& reader, const Snapshot& snapshot, const Scope& scope, Nanos weight);

/// The schedule's series of migrations, or null.
const Series* migrations_of(const Snapshot& snapshot, TrackIndex schedule);

/// One track for each system thread, preferring its track of zones. Kymo's server threads are left out.
std::vector<TrackIndex> distinct_threads(const Snapshot& snapshot);

uint32_t count_cores(const Snapshot& snapshot);

/// The lowest precision among the schedules, or nullopt if there are none.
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
