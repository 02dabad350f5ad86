#pragma once

#include <memory>
#include <string_view>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"

namespace re2 {
class RE2;
}

namespace kymo::analysis {

/// Something to look for in texts, in linear time. An empty one matches all. Any thread may use it.
class Pattern {
 public:
  /// A regular expression. Case matters unless it starts with (?i).
  static Result<Pattern> expression(const std::string& source);
  /// These very letters, in either case.
  static Result<Pattern> part(const std::string& letters);

  [[nodiscard]] bool is_empty() const { return compiled_ == nullptr; }
  [[nodiscard]] bool matches(std::string_view text) const;
  /// As an expression.
  [[nodiscard]] std::string source() const;

  bool operator==(const Pattern& other) const { return source() == other.source(); }

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

/// An expression for these very letters.
std::string quoted_for_expression(std::string_view letters);

}  // namespace kymo::analysis
