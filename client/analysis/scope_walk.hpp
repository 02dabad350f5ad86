// Visits a scope piece by piece, so that memory follows the size of the answer and not of the scope. The call tree,
// callers, scoped statistics and source annotation all add up the pieces one at a time. The reader must be blocking
// (`Reader::waits`). Each `visit_` function returns false if it was cancelled.
#pragma once

#include "client/analysis/scope.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// Visits tables that add up to the scope's call paths. Callers that are outside the scope are left off.
///
/// A node has a table of its own paths while those are few beside its zones. That table is used if the node lies wholly
/// in the scope; otherwise leaves are decoded. Path numbers are local to each table, since a recursive program has
/// millions of paths. Tasks' time in queues has rows of its own; see queue_time.hpp.
bool visit_paths(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                 const std::function<void(TrackIndex track_index, const PathTable&)>& visit);

/// Visits the scope's zones of one name, unclipped, track by track and in the order in which they began.
bool visit_calls(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name,
                 const OnProgress& on_progress,
                 const std::function<void(TrackIndex track_index, const FoundZone&, bool is_recursive)>& visit);

/// Visits the stacks of a scope of samples, outermost frame first, as the sites of their lines and addresses.
bool visit_samples(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                   const std::function<void(std::span<const SiteId> positions, int64_t weight)>& visit);

/// What is added up over call paths: time, or an amount that the program's zones carry. An amount belongs to the
/// innermost zone and is summed by path, so samples, waits and bytes need no structure of their own.
struct Metric {
  static constexpr NameId kTime = kNoName;

  NameId name = kTime;
  NameId unit = 0;
  NameId event = 0;  // set if this event's sample weights stand in for time
};

Metric first_metric(const Snapshot& snapshot, const Scope& scope);

/// Appends the table's metrics that `metrics` lacks. The list starts with time; for samples, their number comes second.
void note_metrics(const Dictionary& dictionary, const PathTable& table, std::vector<Metric>& metrics);

/// For each row, the metric's value that accrued while the row was on top of the stack.
std::vector<int64_t> self_values(const Dictionary& dictionary, const PathTable& table, NameId metric);
/// For each row, the part of `PathRow::unknown` in which the row was on top of the stack.
std::vector<int64_t> self_unknown_times(const PathTable& table);
/// Adds to each row's value those of all rows under it.
std::vector<int64_t> with_callees(const PathTable& table, std::vector<int64_t> values);

}  // namespace kymo::analysis
