// What the scheduler did with threads. With a non-blocking Reader, an answer is complete only if the reader has had no
// cache misses.
#pragma once

#include <map>

#include "client/analysis/waits/sampled_time.hpp"

namespace kymo::analysis {

/// Running time, divided into its two parts.
struct CpuSplit {
  Nanos user = 0;
  Nanos kernel = 0;
};

/// One thread's scheduling over a range, or the sum of several threads'. Running, runnable, blocked and unknown time
/// add up to the wall time.
struct Scheduling {
  std::optional<Precision> precision;  // none without a schedule; of a sum, the lowest
  Nanos wall = 0;                      // the thread's life within the range and the capture
  Nanos running = 0;
  Nanos runnable = 0;  // preempted, woken or not yet run
  Nanos blocked = 0;   // until the wake-up, or where wake-ups are not observed, until the thread runs again
  Nanos unknown = 0;   // its state was not observed
  Nanos ready = 0;     // of a task: the part of `runnable` in which it was on no thread
  Nanos waiting = 0;   // of a task: the part of `blocked` in which it was on no thread
  uint64_t switches = 0;
  uint64_t preemptions = 0;  // how many of the switches were preemptions
  uint64_t migrations = 0;
  std::map<uint32_t, Nanos> cores;
  SampledTime sampled;

  /// Whether any of the wall time is known.
  [[nodiscard]] bool has_times() const { return unknown != wall; }
  /// Divides the running time in the proportion of the samples. None if the samples are too few to tell.
  [[nodiscard]] std::optional<CpuSplit> split() const;
  void merge(const Scheduling& other);
};

/// `track_index` may be any of the thread's tracks. The time of a thread without a schedule is all unknown. For a
/// `task` track, see `scheduling_of_task`; the cost then follows the number of runs in the range.
Scheduling scheduling_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range);
/// Like `scheduling_of`, but it reads no samples, and so gives no split.
Scheduling states_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range);

/// The part of the thread's life around `time` that its schedule does not cover. None if the thread's state at `time`
/// is known, or if the thread did not live then.
std::optional<Range> unknown_interval_at(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Nanos time);
/// Whether the states of the track's thread were to be recorded, so that their absence is worth showing.
bool expects_states(const Snapshot& snapshot, const Track& track);

/// A caution if CPU samples of that `weight` cover less than half of the time that the scope's threads ran, or else
/// empty. Accounted samples cover all of it, and get no caution.
std::string unsampled_time(Reader& reader, const Snapshot& snapshot, const Scope& scope, Nanos weight);

/// The schedule's series of migrations, or null.
const Series* migrations_of(const Snapshot& snapshot, TrackIndex schedule);

/// One track for each system thread, preferring its track of zones. Kymo's server threads are left out.
std::vector<TrackIndex> distinct_threads(const Snapshot& snapshot);

/// The machine's number of cores. For kNoMachine, the greatest number that any machine has.
uint32_t count_cores(const Snapshot& snapshot, MachineIndex machine = kNoMachine);

/// The lowest precision among the machine's schedules, or among all for kNoMachine. Nullopt if there are none.
std::optional<Precision> precision_of(const Snapshot& snapshot, MachineIndex machine = kNoMachine);

/// The core of a label from a schedule's second row.
inline uint32_t core_of(const Dictionary& dictionary, LabelId label) {
  return dictionary.site_of_label(label).core.value_or(kNoCore);
}

/// The schedule that a label from a core's track stands for.
std::optional<TrackIndex> occupant_of(const Snapshot& snapshot, const Dictionary& dictionary, LabelId label);

/// "0-3, 8".
std::string list_cores(const std::map<uint32_t, Nanos>& cores);

}  // namespace kymo::analysis
