// Exact statistics and amounts by call path, as the nodes of a zone index store them.
#pragma once

#include "client/capture/index/nodes/name_table.hpp"
#include "client/capture/index/pair_map.hpp"

namespace kymo::capture {

/// The zones that have one label and one chain of callers. `name` and `self` are not used.
struct PathRow : NameRow {
  uint32_t parent = 0;
  LabelId label = kNoLabel;
  Nanos unknown = 0;  // in a query of CPU time: the part of the zones' time whose scheduling was not observed
};

/// How much of a metric, such as bytes or samples, was recorded while a path was on top of the stack. An amount belongs
/// to the innermost zone and is summed by path, so samples, waits and bytes need no structure of their own.
struct PathAmount {
  uint32_t path = 0;
  SiteId metric = 0;  // its site has the metric's name and unit
  int64_t value = 0;
};

/// The exact statistics of each call path over a range of time. Paths are numbered only within one table, since a
/// recursive program has millions. Row 0 stands for no zone, and a parent comes before its children.
class PathTable {
 public:
  /// The index of the row for `label` under `parent`. Adds the row if it is missing.
  uint32_t child(uint32_t parent, LabelId label) {
    uint32_t& index = child_rows_(parent, label);
    if (index == 0) [[unlikely]] {
      index = static_cast<uint32_t>(rows.size());
      rows.push_back({{}, parent, label});
    }
    return index;
  }

  /// Like `child`, but returns 0 if the row is missing.
  [[nodiscard]] uint32_t find(uint32_t parent, LabelId label) const { return child_rows_.find(parent, label); }

  void add_amount(uint32_t path, SiteId metric, int64_t value);
  /// Adds `other` to this table. Returns, for each row of `other`, its index in this table.
  std::vector<uint32_t> merge(const PathTable& other);

  /// For each row, its time less that of its children.
  [[nodiscard]] std::vector<int64_t> self_times() const;

  /// For each row, whether none of its ancestors has the same key. `keys` has one entry for each row.
  [[nodiscard]] std::vector<bool> outermost(const std::vector<uint32_t>& keys) const;

  /// Folds the paths into one row for each name. A recursive zone's inclusive time counts only at its outermost level.
  [[nodiscard]] std::vector<NameRow> by_name(const Dictionary& dictionary) const;

  [[nodiscard]] std::string encode() const;
  static std::optional<PathTable> decode(std::string_view bytes, const Dictionary& dictionary);

  std::vector<PathRow> rows{1};
  std::vector<PathAmount> amounts;

 private:
  PairMap child_rows_;
  PairMap amount_numbers_;  // indices into `amounts`, plus 1
};

}  // namespace kymo::capture
