// Splits CSV input into rows and cells, in the dialects in which spreadsheets save Kymo's CSV.
#pragma once

#include <optional>
#include <vector>

#include "client/formats/streams/input.hpp"

namespace kymo::formats {

using Cells = std::vector<std::string>;

/// How a spreadsheet has saved a table that had commas between its cells.
struct CsvDialect {
  char separator = ',';
  /// The spreadsheet expected semicolons, so it split the rows only at those, and then quoted and padded the pieces.
  bool is_wrapped = false;

  /// Returns false if the text ends inside quotes. Cells lose the spaces around them.
  bool split(std::string_view line, Cells& cells) const;
};

/// Whether the line is blank, or a hint such as "sep=;".
bool is_no_row(std::string_view line);

/// "Start (ns)" gives "start_ns".
std::string key_of_heading(std::string_view heading);

/// The first dialect in which the line is a header of events, if any.
std::optional<CsvDialect> dialect_of(std::string_view header);

/// Returns false at the end. A row may span lines, and `first_line` is where it starts.
bool read_row(Input& input, const CsvDialect& dialect, Cells& cells, uint64_t& first_line);

/// Removes the apostrophe that made a cell safe for a spreadsheet. Backslash escapes are left as they are.
std::string text_of_cell(std::string_view cell);

}  // namespace kymo::formats
