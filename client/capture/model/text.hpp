#pragma once

#include <string>
#include <string_view>

namespace kymo::capture {

/// Text that is safe on one line of a terminal or a window: control characters and invalid UTF-8 become escapes.
std::string printable(std::string_view text);

/// One that a terminal could act on, or that breaks or reorders a line.
bool is_control(char32_t code);

/// Replaces only what is not valid UTF-8, for outputs that have escapes of their own.
std::string valid_utf8(std::string_view text);

/// A text file's contents as UTF-8, without a byte-order mark. It may be in UTF-16.
std::string plain_text(std::string_view contents);

/// Takes the first character off the text, which must not be empty. A byte that is not valid UTF-8 gives U+FFFD.
char32_t take_character(std::string_view& text);

/// How many characters valid UTF-8 holds.
size_t count_characters(std::string_view text);

/// For a text that is not empty.
std::string capitalized(std::string text);

}  // namespace kymo::capture
