#include "client/cli/table.hpp"

#include <cstdio>

#include "client/capture/text.hpp"

namespace kymo {

void print_table(std::string_view sides, const std::vector<TextRow>& rows) {
  std::vector<size_t> widths(sides.size());
  for (const TextRow& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], count_characters(row[column]));
    }
  }
  for (const TextRow& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const size_t padding = widths[column] - count_characters(row[column]);
      const bool is_last = column + 1 == row.size();
      if (sides[column] == '>') line.append(padding, ' ');
      line += row[column];
      if (!is_last) line.append((sides[column] == '<' ? padding : 0) + 2, ' ');
    }
    std::puts(line.c_str());
  }
}

void print_table(const Table& table, const std::string& heading) {
  std::vector<TextRow> rows(1);
  for (const Column& column : table.columns) rows[0].push_back(lowered(column.title));
  rows[0].push_back(heading);
  for (const TableRow& row : table.rows) {
    TextRow& cells = rows.emplace_back();
    for (size_t column = 0; column < row.values.size(); ++column)
      cells.push_back(format_cell(table.columns[column], row.values[column]));
    cells.push_back(row.note.empty() ? row.title : row.title + "  (" + row.note + ")");
  }
  print_table(std::string(table.columns.size(), '>') + '<', rows);
}

std::string lowered(std::string title) {
  title[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(title[0])));
  return title;
}

}  // namespace kymo
