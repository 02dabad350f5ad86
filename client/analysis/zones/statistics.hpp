// Exact zone statistics by name. A query merges the tables of the nodes that lie wholly in its range, and decodes the
// leaves at the range's two edges, so its cost does not grow with the capture. The buckets for drawing are approximate,
// and never feed a number.
#pragma once

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// One row for each name that occurs in the scope's range and tracks, sorted by inclusive time. Tasks' time in
/// queues has rows of its own; see queue_time.hpp. The rows are complete only if the reader has had no cache misses.
std::vector<NameRow> statistics(Reader& reader, const Snapshot& snapshot, const Scope& scope);

// In the next four functions, a task's time in queues is part of its zones' self time.

/// One row for each name on one track, in no order.
std::vector<NameRow> zone_totals(Reader& reader, const Track& track, Range range);

/// The row for one name on one track.
NameRow statistics_of(Reader& reader, const Track& track, NameId name, Range range);

/// The time in the range during which the track has any zone open.
Nanos time_in_zones(Reader& reader, const Track& track, Range range);

/// The zone's length less its children's.
Nanos self_time(Reader& reader, const Track& track, const FoundZone& zone);

/// The mean and the standard deviation of the finished zones' lengths; 0 when there are none.
Nanos mean_of(const NameRow& row);
Nanos deviation_of(const NameRow& row);

}  // namespace kymo::analysis
