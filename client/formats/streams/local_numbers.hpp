// Numbers as people and spreadsheets write them: with grouped digits, a decimal comma, or a typeset minus sign. Every
// character must have a meaning, or else the text is no number.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

struct LocalNumber {
  /// In the form that `read_decimal` takes. An ambiguous mark stands here as a decimal point.
  std::string digits;
  /// '.' or ',' where that may separate either thousands or decimals, as in "1.500"; otherwise 0.
  char ambiguous_mark = 0;
  /// The writer's decimal mark, if the number shows it, as "2,5" and "1.000.000" do; otherwise 0.
  char decimal_mark = 0;

  /// `digits`, for a writer whose decimal mark is known.
  [[nodiscard]] std::string digits_for(char writers_decimal_mark) const;
};

/// None unless all of `text` is a number. A negative one may also be written "5-" or "(5)".
std::optional<LocalNumber> read_local_number(std::string_view text);

/// Finds a file's decimal mark, from those of its numbers that leave no doubt.
class DecimalMarkEvidence {
 public:
  void add(const LocalNumber& number);
  [[nodiscard]] bool is_empty() const { return !has_point_ && !has_comma_; }
  /// 0 if the file shows none, or both.
  [[nodiscard]] char mark() const { return has_point_ == has_comma_ ? '\0' : has_point_ ? '.' : ','; }

 private:
  bool has_point_ = false;
  bool has_comma_ = false;
};

/// For an error message: both readings of an ambiguous number, and how to write each.
std::string describe_ambiguity(const LocalNumber& number);

}  // namespace kymo::formats
