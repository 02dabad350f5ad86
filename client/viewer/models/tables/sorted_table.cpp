#include "client/viewer/models/tables/sorted_table.hpp"

#include <cmath>
#include <numeric>

namespace kymo::viewer {

void SortedTable::set(Table table) {
  table_ = std::move(table);
  mark_empty_columns(table_);
  const bool has_notes = !has_note_column(table_.columns);
  longest_title_.clear();
  for (const TableRow& each : table_.rows) {
    if (each.title.size() + (has_notes ? each.note.size() : 0) > longest_title_.size())
      longest_title_ = has_notes ? each.title + each.note : each.title;
  }
  arrange();
}

void SortedTable::set(std::vector<Column> columns, size_t rows, std::function<TableRow(size_t)> make_row) {
  table_ = {std::move(columns)};
  make_row_ = std::move(make_row);
  shorteners_.clear();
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
  shorteners_.clear();
  greatest_ = 0;
  for (uint32_t row_index = 0; row_index < rows.size(); ++row_index) {
    if (filter_.matches(rows[row_index].title) || filter_.matches(rows[row_index].note)) order_.push_back(row_index);
    if (has_values && std::isfinite(value_of(row_index))) greatest_ = std::max(greatest_, value_of(row_index));
  }
  if (keeps_order_ || (!has_values && column_ != kTitles)) return;
  std::stable_sort(order_.begin(), order_.end(), [&](uint32_t left, uint32_t right) {
    if (rows[left].stays_last != rows[right].stays_last) return rows[right].stays_last;
    if (descending_) std::swap(left, right);
    if (has_values && table_.columns[static_cast<size_t>(*column_)].form == Column::Form::note)
      return rows[left].note < rows[right].note;
    return has_values ? value_of(left) < value_of(right) : rows[left].title < rows[right].title;
  });
}

const NameShortener& SortedTable::shortener_at(size_t position) const {
  // A block's neighbours reach further than a screen does, and do not change as one scrolls.
  constexpr size_t kBlock = 128;
  constexpr size_t kMostBlocks = 16;
  const size_t block = position / kBlock;
  if (const auto found = shorteners_.find(block); found != shorteners_.end()) return found->second;
  if (shorteners_.size() == kMostBlocks) shorteners_.clear();
  std::vector<std::string> titles;
  for (size_t each = std::max<size_t>(block, 1) * kBlock - kBlock; each < std::min((block + 2) * kBlock, order_.size());
       ++each)
    titles.push_back(row(order_[each]).title);
  return shorteners_.try_emplace(block, std::move(titles)).first->second;
}

Table SortedTable::shown(std::optional<size_t> only) const {
  Table table;
  std::vector<size_t> chosen;
  for (const size_t column : choice.order_of(table_.columns)) {
    // A copy has the notes beside the titles.
    if (!choice.wants(table_.columns[column]) || table_.columns[column].form == Column::Form::note) continue;
    chosen.push_back(column);
    table.columns.emplace_back(table_.columns[column]).title = choice.heading_of(table_.columns, column);
  }
  for (const uint32_t row_index : order_) {
    if (only && row_index != *only) continue;
    std::vector<double>& values = table.rows.emplace_back(row(row_index)).values;
    const std::vector<double> all = std::exchange(values, {});
    for (const size_t column : chosen) values.push_back(all[column]);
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
