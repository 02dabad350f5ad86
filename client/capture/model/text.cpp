#include "client/capture/model/text.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <csignal>
#include <cstring>

#include <algorithm>
#include <cstdint>

namespace kymo::capture {
namespace {

constexpr char32_t kReplacement = 0xfffd;

/// Returns the length of the first character, or 0 if it is not valid UTF-8.
size_t decode(std::string_view text, uint32_t& code) {
  constexpr size_t kLongestCharacter = 4;
  const char* next = text.data();
  if (utf8::find_invalid(next, next + std::min(text.size(), kLongestCharacter)) == next) return 0;
  code = utf8::unchecked::next(next);
  return static_cast<size_t>(next - text.data());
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

bool is_control(char32_t code) {
  const bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text || code == 0x2028 || code == 0x2029 ||
         code == 0xfffe || code == 0xffff;
}

bool is_utf8(std::string_view text) {
  return utf8::is_valid(text.begin(), text.end());
}

std::optional<std::string> from_utf16(std::u16string_view units) try {
  std::string text;
  utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  return text;
} catch (const utf8::exception&) {
  return std::nullopt;
}

Result<std::string> decode_text(std::string_view contents) {
  const bool is_big_endian = contents.starts_with(kUtf16BigEndianBom);
  if (!is_big_endian && !contents.starts_with(kUtf16LittleEndianBom)) {
    if (contents.find('\0') != std::string_view::npos)
      return Error{"it has zero bytes; " + std::string(kEncodingAdvice)};
    return std::string(contents.substr(contents.starts_with(kUtf8Bom) ? kUtf8Bom.size() : 0));
  }
  std::u16string units(contents.size() / 2, 0);
  contents.copy(reinterpret_cast<char*>(units.data()), 2 * units.size());
  if (is_big_endian)
    std::ranges::transform(units, units.begin(), [](char16_t unit) { return __builtin_bswap16(unit); });
  std::optional<std::string> text = from_utf16(std::u16string_view(units).substr(1));
  if (!text) return Error{"it starts with the byte-order mark of UTF-16, but is not valid UTF-16"};
  return std::move(*text);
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
  size_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
}

std::string capitalized(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string name_of_signal(int64_t signal) {
  const char* name = signal > 0 && signal < NSIG ? sigabbrev_np(static_cast<int>(signal)) : nullptr;
  return name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(signal);
}

}  // namespace kymo::capture
