#include "client/formats/csv/rows.hpp"

#include <algorithm>

namespace kymo::formats {
namespace {

bool split_at(char separator, std::string_view line, Cells& cells) {
  cells.clear();
  for (size_t position = 0; position <= line.size(); ++position) {
    std::string& cell = cells.emplace_back();
    while (position < line.size() && line[position] == ' ') ++position;
    // A doubled quote reads as two quoted parts, with a quote between them.
    for (const size_t start = position; position < line.size() && line[position] == '"';) {
      const size_t close = line.find('"', position + 1);
      if (position != start) cell += '"';
      cell += line.substr(position + 1, close - position - 1);
      if (close == std::string_view::npos) return false;
      position = close + 1;
    }
    const size_t end = std::min(line.find(separator, position), line.size());
    const std::string_view rest = line.substr(position, end - position);
    cell += rest.substr(0, rest.find_last_not_of(' ') + 1);
    position = end;
  }
  return true;
}

}  // namespace

bool CsvDialect::split(std::string_view line, Cells& cells) const {
  // Where no row had a semicolon, the header gives no sign, and only rows with quotes were wrapped.
  const bool is_one_cell = separator == ',' && line.starts_with('"') && line.find(',') < line.find('"', 1);
  if (!is_wrapped && !is_one_cell) return split_at(separator, line, cells);
  if (!split_at(';', line, cells)) return split_at(separator, line, cells);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  std::string whole;
  for (const std::string& cell : cells) whole.append(&cell != cells.data() ? ";" : "").append(cell);
  return split_at(separator, whole, cells);
}

bool is_no_row(std::string_view line) {
  return line.find_first_not_of(" \t,;\"") == std::string_view::npos || line.starts_with("sep=") ||
         line.starts_with("\"sep=");
}

std::string key_of_heading(std::string_view heading) {
  std::string key;
  for (const unsigned char letter : heading) {
    if (letter != '(' && letter != ')') key += letter == ' ' ? '_' : static_cast<char>(std::tolower(letter));
  }
  return key;
}

std::optional<CsvDialect> dialect_of(std::string_view header) {
  Cells cells;
  for (const CsvDialect dialect : {CsvDialect{',', header.ends_with(';')}, {';'}, {'\t'}, {'|'}}) {
    dialect.split(header, cells);
    const auto has = [&](std::string_view key) {
      return std::any_of(cells.begin(), cells.end(),
                         [&](const std::string& cell) { return key_of_heading(cell) == key; });
    };
    if (has("start_ns") && (has("kind") || has("name"))) return dialect;
  }
  return std::nullopt;
}

bool read_row(Input& input, const CsvDialect& dialect, Cells& cells, uint64_t& first_line) {
  // Kymo writes no line break into a cell, but someone's own column of notes may have some.
  constexpr uint64_t kMostLines = 32;
  std::optional<std::string_view> line;
  while ((line = input.next_line()) && is_no_row(*line)) continue;
  first_line = input.line();
  if (!line || dialect.split(*line, cells)) return line.has_value();
  for (std::string row(*line); input.line() - first_line < kMostLines && row.size() < Input::kMostAtOnce;) {
    if (!(line = input.next_line())) break;
    if (dialect.split(row.append("\n").append(*line), cells)) return true;
  }
  cells.clear();
  return true;
}

std::string text_of_cell(std::string_view cell) {
  if (cell.starts_with('\'')) cell.remove_prefix(1);
  return std::string(cell);
}

}  // namespace kymo::formats
