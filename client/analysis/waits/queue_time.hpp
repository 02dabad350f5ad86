// A task's zones stay open while the task is ready or waiting, but that time is no work of theirs. Queries give it to a
// row named after the state, as a callee of the innermost open zone. So a zone's inclusive time is still its wall time,
// and still the sum of its self time and its callees' times. These rows stand for no zones, and have a count of 0.
#pragma once

#include "client/analysis/waits/task_runs.hpp"

namespace kymo::analysis {

/// Whether a row of this name holds tasks' time in a queue.
inline bool is_queue_name(const Dictionary& dictionary, NameId name) {
  return is_queued(dictionary.name(name).state);
}

/// Whether an amount of a `task` track is a time in a queue, and so no metric of the program's.
inline bool is_queue_metric(const Dictionary& dictionary, SiteId metric) {
  return is_queue_name(dictionary, dictionary.site(metric).name);
}

/// A time in which a task was in one queue, and had one innermost zone.
struct QueueStay {
  uint32_t depth = 0;  // of that zone
  size_t index = 0;    // of that zone, in its row of the leaf
  LabelId state = kNoLabel;
  Range range;
};

/// Visits the stays within `range` that lie in one leaf of a `task` track, whose states are `states`.
void visit_queue_stays(Reader& reader, const Track& states, const NodeRef& ref, const ZoneLeaf& leaf, Range range,
                       const std::function<void(const QueueStay&)>& visit);

/// The time in queues within the range.
Nanos queue_time_in(Reader& reader, const Track& states, Range range);

/// The time in queues during which `zone` was the task's innermost zone.
Nanos own_queue_time(Reader& reader, const Track& task, const Track& states, const FoundZone& zone);

/// The paths of a whole node of a `task` track, with their rows for time in queues. None if the node's children or
/// zones must be read instead. That is so if the node has no path table, or if its amounts do not add up to the time in
/// `states`: at the edge of a cut, at the end of a capture, or in a capture of release 0.1.0.
std::optional<PathTable> paths_with_queue_time(Reader& reader, const Track& states, const NodeRef& ref,
                                               const ZoneNode& node);

}  // namespace kymo::analysis
