#include "client/formats/csv/table_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "client/formats/csv/field.hpp"

namespace kymo::formats {
namespace {

using Form = Column::Form;

/// "Wait time" gives "wait_time", which SQL takes without quotes.
std::string key_of(std::string_view words) {
  std::string key;
  for (const unsigned char letter : words) {
    if (std::isalnum(letter) != 0 || letter >= 0x80) {
      key += static_cast<char>(std::tolower(letter));
    } else if (!key.empty() && key.back() != '_') {
      key += '_';
    }
  }
  if (key.ends_with('_')) key.pop_back();
  return key;
}

bool is_share(const Column& column) {
  return column.form == Form::share || column.form == Form::share_change;
}

std::string heading_of(const std::vector<Column>& columns, size_t index) {
  const Column& column = columns[index];
  // A bare "%" is a share of the column before it.
  std::string key = key_of(column.title == "%" && index != 0 ? columns[index - 1].title : column.title);
  const std::string unit = is_share(column)                                                ? "percent"
                           : column.form == Form::time || column.form == Form::time_change ? "ns"
                                                                                           : key_of(column.unit);
  return unit.empty() || key.ends_with("_" + unit) ? key : key + "_" + unit;
}

std::string number_of(const Column& column, double value) {
  if (!std::isfinite(value)) return {};
  if (!is_share(column) && value == std::floor(value)) return fmt::format("{:.0f}", value + 0.0);
  // A signal's values have no scale that is known, so they keep all their digits.
  if (column.form == Form::amount) return fmt::format("{}", value);
  return fmt::format("{:.3f}", is_share(column) ? 100 * value : value);
}

/// The ids have columns of their own, so the thread's name goes without them.
std::string without_ids(std::string text, const TableRow& row) {
  const size_t start = row.thread ? text.find(row.thread->suffix) : std::string::npos;
  return start != std::string::npos ? text.erase(start, row.thread->suffix.size()) : text;
}

std::string id_cells(const TableRow& row) {
  const auto cell = [](std::optional<uint32_t> id) { return id ? "," + std::to_string(*id) : ","; };
  return row.thread ? cell(row.thread->pid) + cell(row.thread->tid) : ",,";
}

}  // namespace

std::string csv_of(const Table& table, const CsvLayout& layout) {
  std::string text = std::string(layout.is_tree ? "id,parent_id,depth," : "") + layout.titles;
  std::multiset<std::string> headings;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const std::string& heading = *headings.insert(heading_of(table.columns, index));
    const size_t count = headings.count(heading);
    append_csv_escaped(text += ',', count == 1 ? heading : fmt::format("{}_{}", heading, count));
  }
  if (layout.notes != nullptr) (text += ',') += layout.notes;
  const bool has_threads = std::ranges::any_of(table.rows, [](const TableRow& row) { return row.thread.has_value(); });
  const bool has_machines =
      std::ranges::any_of(table.rows, [](const TableRow& row) { return row.thread && !row.thread->machine.empty(); });
  text += has_machines ? ",pid,tid,machine\n" : has_threads ? ",pid,tid\n" : "\n";

  std::vector<size_t> ancestors;  // row indices
  for (size_t index = 0; index < table.rows.size(); ++index) {
    const TableRow& row = table.rows[index];
    if (layout.is_tree) {
      while (!ancestors.empty() && table.rows[ancestors.back()].depth >= row.depth) ancestors.pop_back();
      text +=
          fmt::format("{},{},{},", index + 1, ancestors.empty() ? "" : std::to_string(ancestors.back() + 1), row.depth);
      ancestors.push_back(index);
    }
    append_csv_escaped(text, without_ids(row.title, row));
    for (size_t column = 0; column < table.columns.size(); ++column)
      text += ',' + (column < row.values.size() ? number_of(table.columns[column], row.values[column]) : "");
    if (layout.notes != nullptr) append_csv_escaped(text += ',', without_ids(row.note, row));
    if (has_threads) text += id_cells(row);
    if (has_machines) append_csv_text(text += ',', row.thread ? row.thread->machine : "");
    text += '\n';
  }
  return text;
}

Table join_caller_rows(Table callers, const Table& function, const Table& callees) {
  for (TableRow& row : callers.rows) row.note = "caller";
  for (const TableRow& row : function.rows) callers.rows.emplace_back(row).note = "itself";
  for (const TableRow& row : callees.rows) callers.rows.emplace_back(row).note = "callee";
  return callers;
}

}  // namespace kymo::formats
