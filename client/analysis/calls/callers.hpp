// The callers and callees of one function in a scope, with the share of each metric attributed to them.
#pragma once

#include "client/analysis/calls/flat_table.hpp"

namespace kymo::analysis {

/// A function itself, one of its callers or one of its callees. Each list has a value for each metric.
struct CallerRow {
  static constexpr NameId kRoot = kNoName;  // the caller of an outermost zone

  NameId name = kRoot;
  uint64_t count = 0;               // calls or samples between this row and the function; for the function, its own
  std::vector<int64_t> attributed;  // for the function's own row, its self value
  std::vector<MetricValues> own;    // over the whole scope
  /// The wall time that the attributed time leaves out, since its scheduling was not observed. For the function's own
  /// row, that which its inclusive time leaves out.
  Nanos unknown = 0;
};

/// Under recursion, the innermost occurrence of the function on each stack is the one that counts. So the callers'
/// parts add up to its inclusive value, and so do its self value and the callees' parts.
struct Callers {
  std::vector<Metric> metrics;
  std::vector<int64_t> totals;
  CallerRow function;
  // Both lists are sorted by attributed time.
  std::vector<CallerRow> callers;
  std::vector<CallerRow> callees;
  bool has_unknown = false;  // the times are those on a core, so each row has its unknown time
};

/// Returns nullopt if cancelled.
std::optional<Callers> callers_of(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId function,
                                  const OnProgress& on_progress = {});

}  // namespace kymo::analysis
