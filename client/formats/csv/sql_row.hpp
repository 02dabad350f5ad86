// Writes the result of SQL as CSV. Each function gives one line, with its end.
#pragma once

#include "client/analysis/sql/database.hpp"
#include "client/formats/csv/field.hpp"

namespace kymo::formats {

inline std::string csv_row(std::span<const Cell> cells) {
  std::string line;
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) line += ',';
    const auto* text = std::get_if<std::string_view>(&cell);
    text != nullptr ? append_csv_text(line, *text) : static_cast<void>(line += spelling_of(cell));
  }
  return line + '\n';
}

inline std::string csv_heading(const std::vector<std::string>& columns) {
  std::vector<Cell> cells;
  cells.reserve(columns.size());
  for (const std::string& name : columns) cells.emplace_back(std::string_view(name));
  return csv_row(cells);
}

}  // namespace kymo::formats
