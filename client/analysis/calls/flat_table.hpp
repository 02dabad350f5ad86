// A scope's flat profile: one row for each name or source line, with the self and inclusive value of every metric.
#pragma once

#include "client/analysis/scope_walk.hpp"

namespace kymo::analysis {

/// The percentiles of a table's columns.
constexpr std::array<double, 3> kTablePercentiles{50, 90, 99};

struct MetricValues {
  int64_t self = 0;
  int64_t inclusive = 0;
};

struct FlatRow : NameRow {
  std::optional<TrackIndex> track;
  SiteId site = 0;                    // only with Grouping::line
  std::vector<MetricValues> amounts;  // for each metric after time
  Nanos unknown = 0;                  // the part of the row's inclusive wall time whose scheduling was not observed
  LabelId member = kNoLabel;          // for a group or a folded library, the label of one of its frames
  std::vector<double> percentiles;    // see `add_percentiles`; empty without finished zones

  /// The row's sample counts, in a table of samples.
  [[nodiscard]] MetricValues samples() const { return amounts.empty() ? MetricValues() : amounts[0]; }
};

enum class Grouping { name, thread_and_name, line };

struct FlatTable {
  std::vector<Metric> metrics{1};
  std::vector<int64_t> totals{0};  // for each metric, its sum over the scope's zones
  std::vector<FlatRow> rows;       // by inclusive time, but the row of idle threads last
  bool has_unknown = false;        // the times are those on a core, so each row has its unknown time
  Nanos unknown = 0;               // over the scope's zones
  bool has_percentiles = false;
  NameId idle_name = kNoName;  // of the row of idle threads
  size_t idle_threads = 0;
  Nanos idle_time = 0;  // that row's part of the first total

  /// Moves the row of idle threads to the end, after the rows have been sorted.
  void put_idle_last();
};

/// Like `statistics`, but for any scope and with every metric. Returns nullopt if cancelled.
std::optional<FlatTable> flat_table(Reader& reader, const Snapshot& snapshot, const Scope& scope, Grouping grouping,
                                    const OnProgress& on_progress = {});

/// Looks up a zone's name in the capture, or with an `event`, the name of a function in that event's samples. The error
/// suggests the nearest names. With a `reshaping`, the names are those that its groups and libraries leave.
Result<NameId> find_function(Reader& reader, const Snapshot& snapshot, std::string_view name, NameId event = 0,
                             const Reshaping& reshaping = {}, bool is_gpu = false);

}  // namespace kymo::analysis
