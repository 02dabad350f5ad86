#pragma once

#include <string>
#include <string_view>

namespace kymo {

/// Text that is safe on one line of a terminal or a window: control characters and invalid UTF-8 become escapes.
std::string printable(std::string_view text);

/// Replaces only what is not valid UTF-8, for outputs that have escapes of their own.
std::string valid_utf8(std::string_view text);

/// How many characters valid UTF-8 holds.
size_t count_characters(std::string_view text);

}  // namespace kymo
