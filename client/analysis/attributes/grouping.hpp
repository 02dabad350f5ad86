// Groups a scope's zones by name and by the values of some keys, with exact percentiles for each group.
#pragma once

#include <cmath>

#include "client/analysis/attributes/key.hpp"
#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/calls/function_details.hpp"

namespace kymo::analysis {

struct GroupRequest {
  /// A zone counts in one group for each value that it has of a key. If there are attributes among the keys, only the
  /// names of zones that have one get rows.
  std::vector<Key> keys;
  /// Only the zones of this name. Those that lack an attribute take it from the nearest zone around them.
  std::optional<NameId> function;
  /// If set, `GroupRow::numbers` and the percentiles are of this numeric attribute, and not of the zones' lengths.
  std::optional<std::string> measured;
  /// The ranks of the wanted percentiles among so many values. By default, those of kTablePercentiles.
  std::function<std::vector<uint64_t>(uint64_t count)> ranks;
  /// Up to this many values take one pass over the zones, and more usually take two.
  size_t most_kept = 4'000'000;
};

struct GroupRow : NameRow {
  struct Numbers {
    uint64_t count = 0;
    long double sum = 0;
    double min = INFINITY;
    double max = -INFINITY;
  };

  std::vector<Value> values;        // for each key
  bool is_rest = false;             // it has all values past the limit, and no `values`
  std::optional<TrackIndex> track;  // if one of the keys is the thread
  Nanos unknown = 0;                // as in FlatRow
  Numbers numbers;
  std::vector<double> percentiles;  // empty if nothing was measured
  std::optional<Call> longest;
};

/// For samples, a row has no name. Its `finished` is their count, and `inclusive` their weight. A sample has its own
/// labels, and the attributes of the zones in which it was taken.
struct GroupTable {
  /// Further values of attributes share one row for each name.
  static constexpr size_t kMostRows = 10'000;

  std::vector<GroupRow> rows;  // by inclusive time, or by the sum of the numbers
  bool has_rest = false;
  bool has_cut_details = false;  // see LeafSource
};

/// The reader must be blocking. Returns nullopt if cancelled.
std::optional<GroupTable> group_table(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                      const GroupRequest& request, const OnProgress& on_progress = {});

/// Gives the rows of `flat`, a table of the scope's zones by name or by thread and name, their kTablePercentiles.
/// Returns false if cancelled.
bool add_percentiles(Reader& reader, const Snapshot& snapshot, const Scope& scope, FlatTable& flat,
                     const OnProgress& on_progress = {});

}  // namespace kymo::analysis
