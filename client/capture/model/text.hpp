// Turns bytes into text, and text into what is safe to print. All text in Kymo is UTF-8.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/result.hpp"

namespace kymo::capture {

/// Text that is safe on one line of a terminal or a window: control characters and invalid UTF-8 become escapes.
std::string printable(std::string_view text);

/// Whether a terminal could act on the character, or the character breaks or reorders a line.
bool is_control(char32_t code);

/// Replaces only what is not valid UTF-8, for outputs that have escapes of their own.
std::string valid_utf8(std::string_view text);

constexpr std::string_view kUtf8Bom = "\xef\xbb\xbf";
constexpr std::string_view kUtf16BigEndianBom = "\xfe\xff";
constexpr std::string_view kUtf16LittleEndianBom = "\xff\xfe";
constexpr std::string_view kEncodingAdvice = "save it as UTF-8, or as UTF-16 with a byte-order mark";

/// A text file's contents as UTF-8, without a byte-order mark. They are UTF-16 only if such a mark says so.
Result<std::string> decode_text(std::string_view contents);

bool is_utf8(std::string_view text);

/// Converts UTF-16 to UTF-8. Returns none if a surrogate lacks its other half.
std::optional<std::string> from_utf16(std::u16string_view units);

/// Takes the first character off the text, which must not be empty. A byte that is not valid UTF-8 gives U+FFFD.
char32_t take_character(std::string_view& text);

/// How many characters valid UTF-8 holds.
size_t count_characters(std::string_view text);

/// Converts the first letter to upper case. The text must not be empty.
std::string capitalized(std::string text);

/// "SIGSEGV", or "signal 99" for one without a name.
std::string name_of_signal(int64_t signal);

}  // namespace kymo::capture
