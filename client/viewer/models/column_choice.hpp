#pragma once

#include <map>
#include <set>

#include "client/analysis/reports/table.hpp"

namespace kymo::viewer {

/// Which values and shares of each metric the user wants in a table, and which of those find room.
class ColumnChoice {
 public:
  [[nodiscard]] bool wants(const Column& column) const;
  /// It is wanted, and had room at the last `fit`.
  [[nodiscard]] bool appears(const Column& column) const { return wants(column) && !cramped_.contains(key_of(column)); }
  /// A share's says what it is of, where its value may not be beside it.
  [[nodiscard]] std::string heading_of(const std::vector<Column>& columns, size_t place) const;

  void flip(const Column& column);
  /// Hides all of its columns, or if none is wanted brings back the usual ones.
  void flip_metric(NameId metric, const std::vector<Column>& columns);

  /// Sets to 0 the widths of those that are not wanted, and of others until the rest fit. The lesser ones go first, and
  /// then those that were asked for longest ago. The one at `sorted` stays.
  void fit(const std::vector<Column>& columns, size_t sorted, float room, std::vector<float>& widths);

 private:
  using Key = std::tuple<NameId, Column::Part, bool>;

  static Key key_of(const Column& column) { return {column.metric, column.part, column.form == Column::Form::share}; }
  /// 0 unless the user has switched it on.
  [[nodiscard]] int turn_of(const Column& column) const;

  std::map<Key, int> observe_options_;  // 0 for off; those that are on are numbered in turn
  int turns_ = 0;
  std::set<Key> cramped_;
};

}  // namespace kymo::viewer
