#include "client/capture/model/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

namespace kymo::capture {
namespace {

constexpr uint32_t kReplacement = 0xfffd;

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

void encode(uint32_t code, std::string& out) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  unsigned rest = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out.push_back(static_cast<char>(0xff80U >> rest | code >> 6 * rest));
  while (rest-- != 0) out.push_back(static_cast<char>(0x80U | (code >> 6 * rest & 0x3fU)));
}

std::string from_utf16(std::string_view contents, bool is_big_endian) {
  const auto unit_at = [&](size_t place) -> uint32_t {
    if (place + 1 >= contents.size()) return 0;
    const uint32_t first = static_cast<uint8_t>(contents[place]);
    const uint32_t second = static_cast<uint8_t>(contents[place + 1]);
    return is_big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string text;
  for (size_t place = 0; place + 1 < contents.size(); place += 2) {
    uint32_t code = unit_at(place);
    if (code >> 10U == 0xd800U >> 10U && unit_at(place + 2) >> 10U == 0xdc00U >> 10U) {
      code = 0x10000 + ((code & 0x3ffU) << 10U | (unit_at(place += 2) & 0x3ffU));
    }
    encode(code >= 0xd800 && code <= 0xdfff ? kReplacement : code, text);
  }
  return text;
}

}  // namespace

bool is_control(char32_t code) {
  const bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text || code == 0x2028 || code == 0x2029 ||
         code == 0xfffe || code == 0xffff;
}

std::string plain_text(std::string_view contents) {
  if (contents.starts_with("\xff\xfe") || contents.starts_with("\xfe\xff"))
    return from_utf16(contents.substr(2), contents[0] == '\xfe');
  if (contents.size() >= 2 && (contents[0] == '\0') != (contents[1] == '\0'))
    return from_utf16(contents, contents[0] == '\0');
  return std::string(contents.substr(contents.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

char32_t take_character(std::string_view& text) {
  uint32_t code = 0;
  const size_t length = decode(text, code);
  text.remove_prefix(std::max<size_t>(length, 1));
  return length != 0 ? code : kReplacement;
}

std::string printable(std::string_view text) {
  return escape(text, true);
}

std::string valid_utf8(std::string_view text) {
  return escape(text, false);
}

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::count_if(text.begin(), text.end(), is_continuation));
}

std::string capitalized(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

}  // namespace kymo::capture
