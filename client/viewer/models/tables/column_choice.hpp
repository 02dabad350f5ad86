// Which of a table's columns are shown, in what order, and how wide.
#pragma once

#include <map>
#include <set>

#include "client/analysis/reports/table.hpp"

namespace kymo::viewer {

/// Which columns the user wants in a table, and which of those find room. A column is known by what it shows, so the
/// choices outlast a change of scope. Widths are before the monitor's scale.
class ColumnChoice {
 public:
  /// Until the user chooses, optional columns are hidden, and so are those with only zeros.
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

  /// The indices of all columns, from left to right.
  [[nodiscard]] std::vector<size_t> order_of(const std::vector<Column>& columns) const;
  /// Puts the column at index `moved` before the one at index `next`, or without that, last.
  void move(const std::vector<Column>& columns, size_t moved, std::optional<size_t> next);

  /// None unless the user has set it.
  [[nodiscard]] std::optional<float> width_of(const Column& column) const;
  /// With no width, the column goes back to its usual one. Other columns give way before one that was just resized.
  void resize(const Column& column, std::optional<float> width);

  /// Sets to 0 the widths of unwanted columns, and of further columns until the rest fit in `room`. Less important
  /// columns are dropped first, and then those that the user enabled longest ago. The column at `sorted` is never
  /// dropped for room.
  void fit(const std::vector<Column>& columns, size_t sorted, float room, std::vector<float>& widths);

  std::optional<float> title_width;  // of the rows' titles; none for all the room that the columns leave

 private:
  /// The metric, the part, whether it is a share, and the title of a column that is no part of a metric.
  using Key = std::tuple<NameId, Column::Part, bool, std::string>;

  static Key key_of(const Column& column);
  /// The order in which the user enabled the column, from 1. It is 0 for any other column.
  [[nodiscard]] int priority_of(const Column& column) const;

  std::map<Key, int> choices_;  // 0 for off; otherwise the order of enabling
  int last_priority_ = 0;
  std::set<Key> squeezed_out_;
  std::vector<Key> order_;  // empty until a column is moved
  std::map<Key, float> widths_;
  std::optional<Key> last_resized_;
};

}  // namespace kymo::viewer
