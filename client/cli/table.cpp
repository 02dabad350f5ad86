#include "client/cli/table.hpp"

#include <cstdio>

#include "client/capture/text.hpp"

namespace kymo {

void print_table(std::string_view sides, const std::vector<TableRow>& rows) {
  std::vector<size_t> widths(sides.size());
  for (const TableRow& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], count_characters(row[column]));
    }
  }
  for (const TableRow& row : rows) {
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

}  // namespace kymo
