#include "client/cli/table.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <numeric>

#include "client/capture/model/text.hpp"

namespace kymo::cli {
namespace {

std::vector<size_t> widths_of(const std::vector<TextRow>& rows, size_t columns) {
  std::vector<size_t> widths(columns);
  for (const TextRow& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], count_characters(row[column]));
  }
  return widths;
}

bool has_metrics(const Table& table) {
  return std::any_of(table.columns.begin(), table.columns.end(),
                     [](const Column& column) { return column.metric != Metric::kTime; });
}

std::vector<TextRow> cells_of(const Table& table, const std::string& heading) {
  std::vector<TextRow> rows(2);
  for (const Column& column : table.columns) {
    const size_t space = column.metric != Metric::kTime ? column.title.find(' ') : std::string::npos;
    rows[0].push_back(space != std::string::npos ? column.title.substr(space + 1) : "");
    rows[1].push_back(lowered(column.title.substr(0, space)));
  }
  rows[0].emplace_back();
  rows[1].push_back(heading);
  if (!has_metrics(table)) rows.erase(rows.begin());
  for (const TableRow& row : table.rows) {
    TextRow& cells = rows.emplace_back();
    for (size_t column = 0; column < row.values.size(); ++column)
      cells.push_back(format_cell(table.columns[column], row.values[column]));
    cells.push_back(row.note.empty() ? row.title : row.title + "  (" + row.note + ")");
  }
  return rows;
}

}  // namespace

void print_table(std::string_view sides, const std::vector<TextRow>& rows) {
  const std::vector<size_t> widths = widths_of(rows, sides.size());
  for (const TextRow& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const size_t padding = widths[column] - count_characters(row[column]);
      const bool is_last = column + 1 == row.size();
      if (sides[column] == '>') line.append(padding, ' ');
      line += row[column];
      if (!is_last) line.append((sides[column] == '<' ? padding : 0) + 2, ' ');
    }
    if (!row.empty() && row.back().empty()) line.erase(line.find_last_not_of(' ') + 1);
    std::puts(line.c_str());
  }
}

void print_table(Table table, const std::string& heading) {
  constexpr size_t kRoomForNames = 20;
  winsize terminal{};
  const bool must_fit = has_metrics(table) && ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col != 0;
  std::vector<TextRow> rows = cells_of(table, heading);
  while (must_fit) {
    const std::vector<size_t> widths = widths_of(rows, table.columns.size() + 1);
    const auto least =
        std::max_element(table.columns.rbegin(), table.columns.rend(),
                         [](const Column& left, const Column& right) { return left.spare < right.spare; });
    const size_t width = std::accumulate(widths.begin(), widths.end() - 1, 2 * table.columns.size() + kRoomForNames);
    if (width <= terminal.ws_col || least == table.columns.rend() || least->spare == 0) break;
    const ptrdiff_t column = table.columns.rend() - least - 1;
    table.columns.erase(table.columns.begin() + column);
    for (TextRow& row : rows) row.erase(row.begin() + column);
  }
  print_table(std::string(table.columns.size(), '>') + '<', rows);
}

int print_csv(const Table& table, const CsvLayout& layout) {
  std::fputs(csv_of(table, layout).c_str(), stdout);
  return 0;
}

void remove_column(Table& table, size_t column) {
  table.columns.erase(table.columns.begin() + static_cast<ptrdiff_t>(column));
  for (TableRow& row : table.rows) row.values.erase(row.values.begin() + static_cast<ptrdiff_t>(column));
}

std::string lowered(std::string title) {
  if (title.starts_with("CPU")) return title;
  title[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(title[0])));
  return title;
}

}  // namespace kymo::cli
