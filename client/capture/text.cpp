#include "client/capture/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

namespace kymo {
namespace {

bool is_continuation(char byte) {
  return (static_cast<uint8_t>(byte) & 0xc0U) == 0x80U;
}

/// Returns the length of the first character, or 0 when it is not valid.
size_t decode(std::string_view text, uint32_t& code) {
  code = static_cast<uint8_t>(text[0]);
  if (code < 0x80) return 1;
  const size_t length = code >= 0xf0 ? 4 : code >= 0xe0 ? 3 : 2;
  if (code < 0xc0 || code >= 0xf8 || text.size() < length) return 0;
  code &= 0x7fU >> length;
  for (size_t index = 1; index < length; ++index) {
    if (!is_continuation(text[index])) return 0;
    code = code << 6U | (static_cast<uint8_t>(text[index]) & 0x3fU);
  }
  constexpr uint32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  return code >= kLeast[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

bool is_control(uint32_t code) {
  const bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

std::string escape(std::string_view text, bool controls) {
  std::string result;
  while (!text.empty()) {
    uint32_t code = 0;
    const size_t length = decode(text, code);
    if (length == 0) {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (!controls || !is_control(code)) {
      result += text.substr(0, length);
    } else if (code == '\n' || code == '\t') {
      result += code == '\n' ? "\\n" : "\\t";
    } else {
      result += code < 0x80 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  return escape(text, true);
}

std::string valid_utf8(std::string_view text) {
  return escape(text, false);
}

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::count_if(text.begin(), text.end(), is_continuation));
}

}  // namespace kymo
