#include "client/viewer/models/tables/sorted_table.hpp"

#include <cmath>
#include <numeric>

namespace kymo::viewer {

void SortedTable::set(Table table) {
  table_ = std::move(table);
  arrange();
}

void SortedTable::set(std::vector<Column> columns, size_t rows, std::function<TableRow(size_t)> make_row) {
  table_ = {std::move(columns)};
  make_row_ = std::move(make_row);
  order_.resize(rows);
  std::iota(order_.begin(), order_.end(), 0);
}

void SortedTable::set_filter(const Pattern& filter) {
  if (std::exchange(filter_, filter) != filter) arrange();
}

void SortedTable::sort_by(int column) {
  descending_ = column == column_ && !keeps_order_ ? !descending_ : column != kTitles;
  column_ = column;
  arrange();
}

void SortedTable::sort_like(const SortedTable& other) {
  if (column_ == other.column_ && descending_ == other.descending_) return;
  column_ = other.column_;
  descending_ = other.descending_;
  arrange();
}

void SortedTable::arrange() {
  if (make_row_) return;
  const std::vector<TableRow>& rows = table_.rows;
  const bool has_values = column_ && *column_ != kTitles && static_cast<size_t>(*column_) < table_.columns.size();
  const auto value_of = [&](uint32_t row_index) {
    const double value = rows[row_index].values[static_cast<size_t>(*column_)];
    return std::isnan(value) ? (descending_ ? -HUGE_VAL : HUGE_VAL) : value;
  };
  order_.clear();
  greatest_ = 0;
  for (uint32_t row_index = 0; row_index < rows.size(); ++row_index) {
    if (filter_.matches(rows[row_index].title) || filter_.matches(rows[row_index].note)) order_.push_back(row_index);
    if (has_values && std::isfinite(value_of(row_index))) greatest_ = std::max(greatest_, value_of(row_index));
  }
  if (keeps_order_ || (!has_values && column_ != kTitles)) return;
  std::stable_sort(order_.begin(), order_.end(), [&](uint32_t left, uint32_t right) {
    if (rows[left].stays_last != rows[right].stays_last) return rows[right].stays_last;
    if (descending_) std::swap(left, right);
    return has_values ? value_of(left) < value_of(right) : rows[left].title < rows[right].title;
  });
}

Table SortedTable::shown(std::optional<size_t> only) const {
  Table table;
  std::vector<size_t> chosen;
  for (size_t column = 0; column < table_.columns.size(); ++column) {
    if (!choice.wants(table_.columns[column])) continue;
    chosen.push_back(column);
    table.columns.emplace_back(table_.columns[column]).title = choice.heading_of(table_.columns, column);
  }
  for (const uint32_t row_index : order_) {
    if (only && row_index != *only) continue;
    std::vector<double>& values = table.rows.emplace_back(row(row_index)).values;
    for (size_t column = 0; column < chosen.size(); ++column) values[column] = values[chosen[column]];
    values.resize(chosen.size());
  }
  return table;
}

std::string SortedTable::as_text(double gigahertz, std::optional<size_t> only) const {
  constexpr uint32_t kDeepestIndent = 60;
  const Table table = shown(only);
  std::string text = "Name";
  for (const Column& column : table.columns) text += '\t' + column.title;
  for (const TableRow& each : table.rows) {
    text += '\n' + std::string(only ? 0 : size_t{2} * std::min(each.depth, kDeepestIndent), ' ') + each.title;
    if (!each.note.empty()) text += " (" + each.note + ")";
    for (size_t column = 0; column < each.values.size(); ++column)
      text += '\t' + format_cell(table.columns[column], each.values[column], gigahertz);
  }
  return text + '\n';
}

}  // namespace kymo::viewer
