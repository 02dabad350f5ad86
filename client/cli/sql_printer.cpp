#include "client/cli/sql_printer.hpp"

#include "client/analysis/search/nearest_names.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/json/attributes.hpp"
#include "client/cli/table.hpp"
#include "client/cli/terminal.hpp"
#include "client/formats/csv/sql_row.hpp"

namespace kymo::cli {

SqlSink SqlPrinter::sink() {
  const auto on_columns = [this](const std::vector<std::string>& names) {
    if (columns_) {
      finish({});
      if (format_ != Format::json) std::puts("");
    }
    columns_ = names;
    has_text_.assign(names.size(), false);
    rows_ = 0;
    has_heading_ = false;
  };
  return {on_columns, [this](std::span<const Cell> cells) {
            add_row(cells);
            return std::ferror(stdout) == 0;
          }};
}

void SqlPrinter::add_row(std::span<const Cell> cells) {
  constexpr size_t kMostHeldRows = 2000;
  constexpr size_t kMostHeldBytes = size_t{16} << 20U;
  std::vector<std::string>& row = held_.emplace_back();
  if (format_ == Format::json) row = {(rows_ != 0 ? ",\n  " : "\n  ") + json_row(*columns_, cells)};
  if (format_ == Format::csv) row = {csv_row(cells)};
  for (size_t column = 0; format_ == Format::text && column < cells.size(); ++column) {
    row.push_back(std::holds_alternative<std::monostate>(cells[column]) ? "NULL"
                                                                        : printable(spelling_of(cells[column])));
    if (!has_heading_ && std::holds_alternative<std::string_view>(cells[column])) has_text_[column] = true;
  }
  ++rows_;
  for (const std::string& cell : row) held_bytes_ += cell.size();
  if (has_heading_ || held_.size() == kMostHeldRows || held_bytes_ > kMostHeldBytes) print_held();
}

void SqlPrinter::print_aligned(const std::vector<std::string>& cells) const {
  std::string line;
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::string padding(widths_[column] - std::min(widths_[column], terminal_cells(cells[column])), ' ');
    line += (column != 0 ? "  " : "") + (!has_text_[column]           ? padding + cells[column]
                                         : column + 1 == cells.size() ? cells[column]
                                                                      : cells[column] + padding);
  }
  std::puts(line.c_str());
}

void SqlPrinter::print_held() {
  constexpr size_t kWidestColumn = 80;
  has_printed_ = true;
  if (!std::exchange(has_heading_, true)) {
    if (format_ == Format::json) std::printf("{\"columns\": %s,\n\"rows\": [", json_list(*columns_).c_str());
    if (format_ == Format::csv) std::fputs(csv_heading(*columns_).c_str(), stdout);
    if (format_ == Format::text) {
      std::vector<std::string> headings;
      widths_.clear();
      for (const std::string& name : *columns_)
        widths_.push_back(terminal_cells(headings.emplace_back(printable(name))));
      for (const std::vector<std::string>& row : held_) {
        for (size_t column = 0; column < row.size(); ++column)
          widths_[column] = std::max(widths_[column], std::min(terminal_cells(row[column]), kWidestColumn));
      }
      print_aligned(headings);
    }
  }
  for (const std::vector<std::string>& row : held_)
    format_ == Format::text ? print_aligned(row) : static_cast<void>(std::fputs(row[0].c_str(), stdout));
  held_.clear();
  held_bytes_ = 0;
}

void SqlPrinter::finish(const std::vector<std::string>& warnings) {
  if (!columns_) return;
  print_held();
  if (format_ == Format::json) std::printf("],\n\"warnings\": %s}\n", json_list(warnings).c_str());
  columns_.reset();
  std::fflush(stdout);
}

Status print_sql_schema(const std::string& table) {
  std::vector<TextRow> rows;
  std::vector<std::string_view> names;
  for (const SqlTable& each : sql_tables()) {
    std::string columns;
    for (const SqlColumn& column : each.columns) {
      if (column.role == SqlColumn::Role::argument) continue;
      columns.append(columns.empty() ? "" : ", ").append(column.name);
      if (table == each.name) rows.push_back({column.name, column.type, column.meaning});
    }
    if (table.empty()) rows.insert(rows.end(), {{each.signature(), each.meaning}, {"", columns}});
    names.emplace_back(each.name);
  }
  if (rows.empty()) return Error{"no table is named '" + printable(table) + "'" + nearest_names(table, names)};
  print_table(table.empty() ? "<<" : "<<<", rows);
  if (!table.empty()) return {};
  rows.clear();
  for (const SqlFunction& function : sql_functions()) rows.push_back({function.signature, function.meaning});
  std::puts("");
  print_table("<<", rows);
  return {};
}

}  // namespace kymo::cli
