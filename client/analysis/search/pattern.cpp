#include "client/analysis/search/pattern.hpp"

#include <re2/re2.h>

namespace kymo::analysis {

Result<Pattern> Pattern::expression(const std::string& source) {
  Pattern pattern;
  if (source.empty()) return pattern;
  pattern.compiled_ = std::make_shared<const RE2>(source, RE2::Quiet);
  if (!pattern.compiled_->ok()) return Error{pattern.compiled_->error()};
  return pattern;
}

Result<Pattern> Pattern::part(const std::string& letters) {
  return expression(letters.empty() ? letters : "(?i)" + quoted_for_expression(letters));
}

bool Pattern::matches(std::string_view text) const {
  return is_empty() || RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::string Pattern::source() const {
  return is_empty() ? std::string() : compiled_->pattern();
}

// RE2's own quoting also escapes spaces and colons, which makes an expression hard to read and edit.
std::string quoted_for_expression(std::string_view letters) {
  constexpr std::string_view kSpecial = "\\.+*?()|[]{}^$";
  std::string source;
  for (const char letter : letters) {
    if (kSpecial.find(letter) != std::string_view::npos) source += '\\';
    source += letter;
  }
  return source;
}

}  // namespace kymo::analysis
