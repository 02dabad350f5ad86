// What the scheduler did, in words.
#pragma once

#include "client/viewer/timeline/describe/description.hpp"

namespace kymo::viewer {

struct StateAt {
  FoundZone stretch;
  std::string words;  // "core 2", "blocked"
  uint32_t color = 0;
};
/// The schedule's state at `time`. A running interval within `reach` of that time takes precedence.
std::optional<StateAt> state_at(Reader& reader, const Track& schedule, Nanos time, Nanos reach);

/// What a thread or task was doing at `time`, as "core 2", "blocked" or "not observed". None if there is nothing to
/// say.
std::optional<std::string> words_for_state_at(Reader& reader, const Snapshot& snapshot, TrackIndex track_index,
                                              Nanos time, Nanos reach);

/// Names the threads that ran a task within the range.
void add_threads_of_task(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range, Description& result);

/// Splits the range of a thread, or of any of its tracks, into running, runnable, blocked and unknown time, and names
/// its cores. A task has its ready and waiting time too.
void add_scheduling(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range, Description& result);

std::optional<Description> describe_stretch(Reader& reader, const Snapshot& snapshot, const TimelineItem& item);
/// An interval in which a thread's state is unknown.
Description describe_unknown_time(const Snapshot& snapshot, const TimelineItem& item);
/// A bin of a process's heat strip.
std::optional<Description> describe_load(Reader& reader, const Snapshot& snapshot, const TimelineItem& item);
Description describe_legend(const Snapshot& snapshot, MachineIndex machine, uint32_t core);

}  // namespace kymo::viewer
