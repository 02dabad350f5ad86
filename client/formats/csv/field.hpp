// Writes CSV cells that are safe to open in a spreadsheet.
#pragma once

#include <string>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

/// Adds one cell of text, without a separator. Control characters and invalid UTF-8 become escapes, and what a
/// spreadsheet would take for a formula, a number or a date gets an apostrophe in front.
void append_csv_text(std::string& row, std::string_view text);

/// Like `append_csv_text`, for text that `escaped` has already been applied to.
void append_csv_escaped(std::string& row, std::string_view text);

}  // namespace kymo::formats
