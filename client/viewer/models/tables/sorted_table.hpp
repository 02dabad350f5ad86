// A table with the user's sorting and filter.
#pragma once

#include "client/analysis/search/pattern.hpp"
#include "client/analysis/short_names.hpp"
#include "client/viewer/models/tables/column_choice.hpp"

namespace kymo::viewer {

/// A table in the order that the user chose, less the rows that the filter leaves out.
class SortedTable {
 public:
  static constexpr int kTitles = -1;  // as a column

  /// With `keeps_order`, its owner sorts and filters the rows.
  explicit SortedTable(std::optional<int> column = 0, bool keeps_order = false)
      : column_(column), keeps_order_(keeps_order) {}

  void set(Table table);
  /// Sets rows that are made on demand, for a `keeps_order` table that may have too many to hold. `table()` then has
  /// only the columns.
  void set(std::vector<Column> columns, size_t rows, std::function<TableRow(size_t)> make_row);
  void set_filter(const Pattern& filter);
  /// Sorts by a column. Choosing the same column again reverses the order.
  void sort_by(int column);
  void sort_like(const SortedTable& other);

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] TableRow row(size_t row_index) const {
    return make_row_ ? make_row_(row_index) : table_.rows[row_index];
  }
  /// The indices of the visible rows, in display order.
  [[nodiscard]] const std::vector<uint32_t>& order() const { return order_; }
  [[nodiscard]] std::optional<int> column() const { return column_; }
  [[nodiscard]] bool is_descending() const { return descending_; }
  /// The greatest value in the sorted column.
  [[nodiscard]] double greatest() const { return greatest_; }

  /// The longest title, with its note if that follows it. Empty for rows that are made on demand.
  [[nodiscard]] const std::string& longest_title() const { return longest_title_; }
  /// Shortens the title of the row at this position of `order`, so that it differs from those of the rows around it.
  [[nodiscard]] const NameShortener& shortener_at(size_t position) const;

  /// The chosen columns of the rows that show, in their order.
  [[nodiscard]] Table shown(std::optional<size_t> only = std::nullopt) const;
  /// The visible table as tab-separated text with headings. With `only`, it has just the row at that index.
  [[nodiscard]] std::string as_text(double gigahertz = 0, std::optional<size_t> only = std::nullopt) const;

  ColumnChoice choice;

 private:
  void arrange();

  Table table_;
  std::function<TableRow(size_t)> make_row_;
  std::vector<uint32_t> order_;
  Pattern filter_;
  std::optional<int> column_;  // none for the order in which they came
  bool descending_ = true;
  bool keeps_order_;
  double greatest_ = 0;
  std::string longest_title_;
  mutable std::map<size_t, NameShortener> shorteners_;  // by block of rows; made when first needed
};

}  // namespace kymo::viewer
