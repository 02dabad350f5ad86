#pragma once

#include <memory>
#include <string_view>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"

namespace re2 {
class RE2;
}

namespace kymo::analysis {

/// A text pattern that matches in linear time. An empty pattern matches everything. Thread-safe.
class Pattern {
 public:
  /// A regular expression. Case matters unless it starts with (?i).
  static Result<Pattern> expression(const std::string& source);
  /// A literal substring, ignoring case.
  static Result<Pattern> part(const std::string& letters);

  [[nodiscard]] bool is_empty() const { return compiled_ == nullptr; }
  [[nodiscard]] bool matches(std::string_view text) const;
  /// The pattern as a regular expression.
  [[nodiscard]] std::string source() const;

  bool operator==(const Pattern& other) const { return source() == other.source(); }

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

/// A regular expression that matches `letters` literally.
std::string quoted_for_expression(std::string_view letters);

}  // namespace kymo::analysis
