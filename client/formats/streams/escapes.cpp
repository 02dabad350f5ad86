#include "client/formats/streams/escapes.hpp"

#include <fmt/core.h>

#include <charconv>

#include "client/capture/model/text.hpp"

namespace kymo::formats {

std::string escape_of(char byte) {
  return fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
}

std::string escaped(std::string_view text, std::string_view also) {
  const auto is_plain = [&](char byte) { return byte >= ' ' && byte <= '~' && also.find(byte) == std::string::npos; };
  std::string result;
  bool needs_more = false;
  for (size_t position = 0; position < text.size(); ++position) {
    const char byte = text[position];
    if (also.find(byte) != std::string::npos) {
      result += escape_of(byte);
      continue;
    }
    result += byte;
    needs_more |= !is_plain(byte);
    if (byte != '\\' || position + 1 == text.size()) continue;
    const char next = text[position + 1];
    if (!is_plain(next) || next == ' ' || std::string_view("\\ntxu").find(next) != std::string::npos) result += byte;
  }
  return needs_more ? printable(result) : result;
}

std::string unescaped(std::string_view text) {
  std::string result;
  for (size_t slash = 0; (slash = text.find('\\')) != std::string_view::npos && slash + 1 < text.size();) {
    result += text.substr(0, slash);
    const char letter = text[slash + 1];
    text.remove_prefix(slash + 2);
    const size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : 0;
    unsigned code = 0;
    if (digits == 0 || text.size() < digits ||
        std::from_chars(text.data(), text.data() + digits, code, 16).ptr != text.data() + digits) {
      if (letter != 'n' && letter != 't' && letter != '\\') result += '\\';
      result += letter == 'n' ? '\n' : letter == 't' ? '\t' : letter;
      continue;
    }
    text.remove_prefix(digits);
    const auto unit = static_cast<char16_t>(code);
    result += letter == 'x' ? std::string(1, static_cast<char>(code)) : from_utf16({&unit, 1}).value_or("\ufffd");
  }
  return result += text;
}

}  // namespace kymo::formats
