// Which of a table's columns are shown.
#pragma once

#include <map>
#include <set>

#include "client/analysis/reports/table.hpp"

namespace kymo::viewer {

/// Which values and shares of each metric the user wants in a table, and which of those find room.
class ColumnChoice {
 public:
  [[nodiscard]] bool wants(const Column& column) const;
  /// Whether the column is wanted, and had room at the last `fit`.
  [[nodiscard]] bool appears(const Column& column) const {
    return wants(column) && !squeezed_out_.contains(key_of(column));
  }
  /// The heading of the column at index `index`. A share's heading names its value, if that column may not be beside
  /// it.
  [[nodiscard]] std::string heading_of(const std::vector<Column>& columns, size_t index) const;

  void flip(const Column& column);
  /// Hides all of the metric's columns, or restores its default columns if all are hidden.
  void flip_metric(NameId metric, const std::vector<Column>& columns);

  /// Sets to 0 the widths of unwanted columns, and of further columns until the rest fit in `room`. Less important
  /// columns are dropped first, and then those that the user enabled longest ago. The column at `sorted` is never
  /// dropped for room.
  void fit(const std::vector<Column>& columns, size_t sorted, float room, std::vector<float>& widths);

 private:
  using Key = std::tuple<NameId, Column::Part, bool>;

  static Key key_of(const Column& column) { return {column.metric, column.part, column.form == Column::Form::share}; }
  /// The order in which the user enabled the column, from 1. It is 0 for any other column.
  [[nodiscard]] int priority_of(const Column& column) const;

  std::map<Key, int> choices_;  // 0 for off; otherwise the order of enabling
  int last_priority_ = 0;
  std::set<Key> squeezed_out_;
};

}  // namespace kymo::viewer
