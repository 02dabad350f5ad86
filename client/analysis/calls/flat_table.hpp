#pragma once

#include "client/analysis/scope_walk.hpp"

namespace kymo::analysis {

struct MetricValues {
  int64_t self = 0;
  int64_t inclusive = 0;
};

struct FlatRow : NameRow {
  std::optional<TrackIndex> track;
  SiteId site = 0;                    // only when rows go by line
  std::vector<MetricValues> amounts;  // for each metric after time

  /// Of a row of samples.
  [[nodiscard]] MetricValues samples() const { return amounts.empty() ? MetricValues() : amounts[0]; }
};

enum class Grouping { name, thread_and_name, line };

struct FlatTable {
  std::vector<Metric> metrics{1};
  std::vector<int64_t> totals{0};  // for each metric, all that came about inside the scope's zones
  std::vector<FlatRow> rows;       // by inclusive time
};

/// `statistics` for any scope, with every metric. None if it was cancelled.
std::optional<FlatTable> flat_table(Reader& reader, const Snapshot& snapshot, const Scope& scope, Grouping grouping,
                                    const OnProgress& on_progress = {});

/// The name of some zone of the capture, or with an `event` of a function in its samples. The error suggests the
/// nearest ones.
Result<NameId> find_function(Reader& reader, const Snapshot& snapshot, std::string_view name, NameId event = 0);

}  // namespace kymo::analysis
