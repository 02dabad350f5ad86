// What folded stacks and the text of `perf script` have in common.
#pragma once

#include <algorithm>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats::stack_text {

constexpr std::string_view kBlanks = " \t";
constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kCommentRemark = "a comment was skipped";

constexpr std::string_view without_end_blanks(std::string_view text) {
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

constexpr std::string_view trimmed(std::string_view text) {
  return without_end_blanks(text.substr(std::min(text.find_first_not_of(kBlanks), text.size())));
}

/// A comment needs a blank after its "#", since a name may start with "#" too.
constexpr bool is_comment(std::string_view line) {
  return line == "#" || line.starts_with("# ") || line.starts_with("#\t");
}

/// Takes the first line off the text, and returns it without its end.
constexpr std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// The start of an input, without a last line that may be cut.
constexpr std::string_view whole_lines(std::string_view head) {
  return head.size() < 65536 ? head : head.substr(0, head.find_last_of("\r\n") + 1);
}

}  // namespace kymo::formats::stack_text
