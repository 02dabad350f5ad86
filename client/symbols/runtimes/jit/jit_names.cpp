#include "client/symbols/runtimes/jit/jit_names.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace kymo::symbols {
namespace {

/// Takes ":12" off the end of the text.
std::optional<uint32_t> take_last_number(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  uint32_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, number);
  if (stop != end || error != std::errc()) return std::nullopt;
  text = text.substr(0, colon);
  return number;
}

/// Replaces a URL's "%20" and the like.
std::string without_escapes(std::string_view text) {
  std::string path;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(&text[at + 1], &text[at + 1] + 2, byte, 16).ptr == &text[at + 1] + 2;
    path += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return path;
}

}  // namespace

std::optional<CodeFrame> javascript_function(std::string_view name) {
  constexpr std::array<std::string_view, 6> kTags{
      "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
  const auto* tag = std::ranges::find_if(kTags, [&](std::string_view each) { return name.starts_with(each); });
  if (tag == kTags.end()) return std::nullopt;
  name.remove_prefix(tag->size());
  // These marks tell the tier. An `o` before one is for code that replaces a running loop.
  if (name.starts_with("o*") || name.starts_with("o+")) name.remove_prefix(1);
  name.remove_prefix(std::min(name.find_first_not_of("~^+*'"), name.size()));
  const std::optional<uint32_t> last = take_last_number(name);
  if (!last) return std::nullopt;
  CodeFrame frame;
  frame.own_line = take_last_number(name).value_or(*last);
  // Both a function's name and a path can have spaces.
  size_t space = std::min({name.find(" /"), name.find(" file:"), name.find(" node:")});
  if (space == std::string_view::npos) space = name.rfind(' ');
  const std::string_view file = name.substr(space + 1);
  frame.own_file = file.starts_with("file://") ? without_escapes(file.substr(7)) : std::string(file);
  name = name.substr(0, space == std::string_view::npos ? 0 : space);
  frame.name = frame.signature = name.empty() ? "(anonymous)" : name;
  return frame;
}

}  // namespace kymo::symbols
