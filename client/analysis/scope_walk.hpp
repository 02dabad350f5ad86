// Goes through a scope a piece at a time, so that memory does not grow with it. The reader must wait. Each returns
// false if it was cancelled.
#pragma once

#include "client/analysis/scope.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// Gives tables that add up to the scope's call paths: those of whole nodes where the index has them, and otherwise
/// those of leaves, which it decodes. Callers that are outside the scope are left off.
bool visit_paths(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                 const std::function<void(TrackIndex track_index, const PathTable&)>& visit);

/// Gives the scope's zones of one name, whole, thread by thread and in the order in which they began.
bool visit_calls(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name,
                 const OnProgress& on_progress,
                 const std::function<void(TrackIndex track_index, const FoundZone&, bool is_recursive)>& visit);

/// Gives the stacks of a scope of samples, from the outside in, as the sites of their lines and addresses.
bool visit_samples(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                   const std::function<void(std::span<const SiteId> positions, int64_t weight)>& visit);

/// What is added up over call paths: time, or an amount that the program's zones carry.
struct Metric {
  static constexpr NameId kTime = UINT32_MAX;

  NameId name = kTime;
  NameId unit = 0;
  NameId event = 0;  // where the weights of its samples stand in for time
};

Metric first_metric(const Snapshot& snapshot, const Scope& scope);

/// Adds those of the table that the list lacks. A list starts with time, and one of samples goes on with their number.
void note_metrics(const Dictionary& dictionary, const PathTable& table, std::vector<Metric>& metrics);

/// For each row, what came about while it was on top of the stack.
std::vector<int64_t> self_values(const Dictionary& dictionary, const PathTable& table, NameId metric);
/// Adds to each row's value those of all rows under it.
std::vector<int64_t> with_callees(const PathTable& table, std::vector<int64_t> values);

}  // namespace kymo::analysis
