// A condition on one key of a zone, such as "tenant=acme", "size>=4096", "duration>5ms" or "path~^/api".
#pragma once

#include "client/analysis/attributes/key.hpp"
#include "client/analysis/search/pattern.hpp"

namespace kymo::analysis {

/// A zone that lacks the key meets no condition on it. One with several values needs only one that fits.
class Condition {
 public:
  enum class Test : uint8_t { exists, equal, unequal, less, at_most, greater, at_least, matches };

  static constexpr size_t kMostAtOnce = 24;

  /// Reads KEY, or KEY, a sign and a value. The value may be in double quotes, and a number may have a unit of time.
  static Result<Condition> parse(std::string_view text);
  /// Reads conditions that are joined by " and ". An error names the column, from 1.
  static Result<std::vector<Condition>> parse_all(std::string_view text);
  /// The condition that only this value meets.
  static Condition equal_to(const Key& key, const Value& value);

  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] Test test() const { return test_; }
  /// The text that `parse` reads as this condition. It is not yet safe to print.
  [[nodiscard]] std::string spelling() const;

  [[nodiscard]] bool accepts(const AttributeValue& value) const;
  /// For what has several names, such as a thread: `unequal` needs all of them to differ, and the rest need one to fit.
  [[nodiscard]] bool accepts_names(std::initializer_list<std::string_view> names) const;

  bool operator==(const Condition& other) const { return spelling() == other.spelling(); }

 private:
  [[nodiscard]] bool accepts_order(std::partial_ordering order) const;
  void read_number();

  Key key_;
  Test test_ = Test::exists;
  std::string operand_;
  // The operand as a number, if it is one. An integer is both.
  std::optional<int64_t> integer_;
  std::optional<double> real_;
  Pattern pattern_;
};

/// As `check_key`, for each condition's key.
Status check_keys(Reader& reader, const Snapshot& snapshot, std::span<const Condition> conditions,
                  bool is_of_spans = false);

/// The conditions' spellings, joined by " and ".
std::string spelling_of(std::span<const Condition> conditions);

}  // namespace kymo::analysis
