#include "client/formats/csv/field.hpp"

#include <algorithm>
#include <cctype>

#include "client/formats/streams/escapes.hpp"

namespace kymo::formats {
namespace {

bool starts_formula(char byte) {
  return byte == '=' || byte == '+' || byte == '-' || byte == '@';
}

/// Whether a spreadsheet would save the text in another form, as with "007", "1e5", "50%", "1/2", "SEPT2" and "true".
bool looks_like_value(std::string_view text) {
  constexpr size_t kLongest = 9;
  constexpr std::string_view kWords =
      " e t z tz am pm a p january february march april may june july august september october november december ";
  std::string letters;
  bool has_digits = false;
  for (const unsigned char byte : text) {
    has_digits |= std::isdigit(byte) != 0;
    if (std::isalpha(byte) != 0) letters += static_cast<char>(std::tolower(byte));
    if (letters.size() > kLongest) return false;
  }
  if (!has_digits) return letters.size() == text.size() && (letters == "true" || letters == "false");
  if (letters.empty()) return true;
  if (letters.size() < 3 && std::isdigit(static_cast<unsigned char>(text[0])) == 0) return false;
  return kWords.find(" " + letters + (letters.size() < 3 ? " " : "")) != std::string_view::npos;
}

bool needs_apostrophe(std::string_view text) {
  // Some spreadsheets treat the full-width signs like the ASCII signs.
  for (const std::string_view sign : {"＝", "＋", "－", "＠"}) {
    if (text.starts_with(sign)) return true;
  }
  return starts_formula(text[0]) || text[0] == '\'' || text[0] == ' ' || looks_like_value(text);
}

}  // namespace

void append_csv_escaped(std::string& row, std::string_view text) {
  if (text.empty()) return;
  const bool is_quoted = text.find_first_of(",;\"") != std::string_view::npos || text.back() == ' ';
  if (is_quoted) row += '"';
  if (needs_apostrophe(text)) row += '\'';
  // Where the separator is a semicolon, a spreadsheet starts a cell after each, whatever our quotes say.
  bool may_start_cell = false;
  for (const char byte : text) {
    if (may_start_cell && starts_formula(byte)) {
      row += escape_of(byte);
    } else {
      row.append(byte == '"' ? 2 : 1, byte);
    }
    may_start_cell = byte == ';' || (may_start_cell && (byte == ' ' || byte == '"'));
  }
  if (is_quoted) row += '"';
}

void append_csv_text(std::string& row, std::string_view text) {
  append_csv_escaped(row, escaped(text));
}

}  // namespace kymo::formats
