#include "client/cli/table.hpp"

#include <cstdio>

#include "client/analysis/units.hpp"
#include "client/cli/console.hpp"
#include "client/cli/table_text.hpp"
#include "client/cli/terminal.hpp"

namespace kymo::cli {
namespace {

/// Breaks a text that starts at the cell `indent` between words, so that its further lines start there too.
std::string wrapped_under_itself(std::string_view text, size_t indent, size_t width) {
  constexpr size_t kLeastRoom = 20;
  if (width < indent + kLeastRoom) return std::string(text);
  std::string lines;
  for (size_t used = indent; !text.empty();) {
    std::string_view word = text.substr(0, text.find(' ', 1));  // with the space before it
    text.remove_prefix(word.size());
    if (used != indent && used + terminal_cells(word) > width) {
      lines.append("\n").append(used = indent, ' ');
      word.remove_prefix(1);
    }
    lines += word;
    used += terminal_cells(word);
  }
  return lines;
}

void explain_left_out(const std::vector<std::string>& titles) {
  static bool has_explained = false;  // once is enough for a command with several tables
  if (titles.empty() || std::exchange(has_explained, true)) return;
  std::fflush(stdout);
  print_error("note: no room for " + (titles.size() == 1 ? "'" + titles[0] + "'" : count_of(titles.size(), "column")) +
              "; a wider terminal or a pipe shows all");
}

}  // namespace

void print_table(std::string_view sides, const std::vector<TextRow>& rows) {
  const std::optional<size_t> width = output_width();
  std::vector<size_t> widths(sides.size());
  for (const TextRow& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], terminal_cells(row[column]));
  }
  for (const TextRow& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const size_t padding = widths[column] - terminal_cells(row[column]);
      const bool is_last = column + 1 == row.size();
      if (sides[column] == '>') line.append(padding, ' ');
      line += is_last && width ? wrapped_under_itself(row[column], terminal_cells(line), *width) : row[column];
      if (!is_last) line.append((sides[column] == '<' ? padding : 0) + 2, ' ');
    }
    if (!row.empty() && row.back().empty()) line.erase(line.find_last_not_of(' ') + 1);
    std::puts(line.c_str());
  }
}

void print_table(Table table, const std::string& heading) {
  const TableText text(std::move(table), heading, output_width());
  for (const std::string& line : text.headings()) std::puts(line.c_str());
  for (size_t row = 0; row < text.rows(); ++row) std::puts(text.line(row).c_str());
  explain_left_out(text.left_out());
}

void print_facts(const std::vector<Fact>& facts) {
  std::vector<TextRow> rows;
  rows.reserve(facts.size());
  for (const Fact& fact : facts) rows.push_back({lowered(fact.name), fact.value});
  print_table("<>", rows);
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
  if (title.empty() || title.starts_with("CPU") || title.starts_with("GPU")) return title;
  title[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(title[0])));
  return title;
}

}  // namespace kymo::cli
