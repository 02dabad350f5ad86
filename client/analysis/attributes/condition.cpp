#include "client/analysis/attributes/condition.hpp"

#include <fmt/core.h>

#include <charconv>
#include <iomanip>
#include <sstream>

#include "client/capture/model/text.hpp"
#include "common/base/time_text.hpp"

namespace kymo::analysis {
namespace {

using Test = Condition::Test;

/// Longer signs come first, and each test's usual sign before its others.
constexpr std::pair<std::string_view, Test> kSigns[] = {
    {"!=", Test::unequal}, {"<=", Test::at_most}, {">=", Test::at_least}, {"==", Test::equal},
    {"=", Test::equal},    {"<", Test::less},     {">", Test::greater},   {"~", Test::matches}};
constexpr std::string_view kSignLetters = "!<>=~";
constexpr std::string_view kJoiner = " and ";

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// The position of the first match of `find` outside double quotes, or the text's size.
size_t find_unquoted(std::string_view text, const auto& is_found) {
  bool is_quoted = false;
  for (size_t index = 0; index < text.size(); ++index) {
    if (!is_quoted && is_found(text.substr(index))) return index;
    if (text[index] == '"') is_quoted = !is_quoted;
    if (text[index] == '\\' && is_quoted) ++index;
  }
  return text.size();
}

std::string unquoted(std::string_view text) {
  text = without_spaces(text);
  if (text.size() < 2 || !text.starts_with('"') || !text.ends_with('"')) return std::string(text);
  std::string plain;
  std::istringstream(std::string(text)) >> std::quoted(plain);
  return plain;
}

std::string quoted_if_need_be(const std::string& text) {
  const bool is_plain = !text.empty() && without_spaces(text) == text && text.find(kJoiner) == std::string::npos &&
                        text.find_first_of("\"!<>=~") == std::string::npos;
  if (is_plain) return text;
  std::ostringstream out;
  out << std::quoted(text);
  return out.str();
}

template <typename Number>
std::optional<Number> whole_number(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

void Condition::read_number() {
  const std::string_view text = operand_;
  integer_ = text.starts_with("0x") ? whole_number<int64_t>(text.substr(2), 16) : whole_number<int64_t>(text);
  if (text == "true" || text == "false") integer_ = text == "true" ? 1 : 0;
  if (!integer_) integer_ = parse_time(text);
  real_ = integer_ ? static_cast<double>(*integer_) : whole_number<double>(text);
}

Result<Condition> Condition::parse(std::string_view text) {
  const auto complain = [&](const std::string& what) { return Error{"'" + printable(text) + "' " + what}; };
  const size_t sign_at =
      find_unquoted(text, [](std::string_view rest) { return kSignLetters.find(rest[0]) != std::string_view::npos; });
  Condition condition;
  const std::string key = unquoted(text.substr(0, sign_at));
  if (key.empty()) return complain("has no key; a condition is like tenant=acme or duration>5ms");
  condition.key_ = Key::named(key);
  if (sign_at == text.size()) {
    if (condition.key_.kind != Key::Kind::attribute) return complain("needs a sign and a value");
    return condition;
  }
  const auto* sign =
      std::ranges::find_if(kSigns, [&](const auto& each) { return text.substr(sign_at).starts_with(each.first); });
  if (sign == std::end(kSigns)) return complain("has none of the signs =, !=, <, <=, >, >= and ~");
  condition.test_ = sign->second;
  condition.operand_ = unquoted(text.substr(sign_at + sign->first.size()));
  condition.read_number();

  if (condition.key_.kind == Key::Kind::duration || condition.key_.kind == Key::Kind::start) {
    if (!parse_time(condition.operand_) || condition.test_ == Test::matches)
      return complain("needs a time with a unit, as in " + key + ">5ms");
  } else if (condition.test_ == Test::matches) {
    Result<Pattern> pattern = Pattern::expression(condition.operand_);
    if (!pattern.ok()) return complain("has no regular expression: " + pattern.error().message);
    condition.pattern_ = *pattern;
  }
  return condition;
}

Result<std::vector<Condition>> Condition::parse_all(std::string_view text) {
  std::vector<Condition> conditions;
  for (size_t start = 0; !without_spaces(text.substr(start)).empty();) {
    const size_t size =
        find_unquoted(text.substr(start), [](std::string_view rest) { return rest.starts_with(kJoiner); });
    Result<Condition> condition = parse(text.substr(start, size));
    if (!condition.ok() && start == 0) return condition.error();
    if (!condition.ok())
      return Error{fmt::format("at column {}, {}", count_characters(valid_utf8(text.substr(0, start))) + 1,
                               condition.error().message)};
    if (conditions.size() == kMostAtOnce) return Error{"there are more than 24 conditions"};
    conditions.push_back(std::move(*condition));
    start = std::min(start + size + kJoiner.size(), text.size());
  }
  return conditions;
}

Condition Condition::equal_to(const Key& key, const Value& value) {
  Condition condition;
  condition.key_ = key;
  condition.test_ = Test::equal;
  condition.operand_ = spelling_of(value);
  condition.read_number();
  return condition;
}

std::string Condition::spelling() const {
  std::string key = quoted_if_need_be(key_.spelling());
  if (test_ == Test::exists) return key;
  const std::string_view sign =
      test_ == Test::equal ? "=" : std::ranges::find(kSigns, test_, &std::pair<std::string_view, Test>::second)->first;
  return key + std::string(sign) + quoted_if_need_be(operand_);
}

bool Condition::accepts_order(std::partial_ordering order) const {
  switch (test_) {
    case Test::equal: return std::is_eq(order);
    case Test::unequal: return !std::is_eq(order);
    case Test::less: return std::is_lt(order);
    case Test::at_most: return std::is_lteq(order);
    case Test::greater: return std::is_gt(order);
    case Test::at_least: return std::is_gteq(order);
    default: return true;
  }
}

bool Condition::accepts(const AttributeValue& value) const {
  if (test_ == Test::matches)
    return value.type == AttributeType::text ? pattern_.matches(value.text)
                                             : pattern_.matches(capture::spelling_of(value));
  if (value.type == AttributeType::text) {
    // A text is neither less nor greater than a number.
    const bool has_order = !real_ || value.text == operand_;
    return accepts_order(has_order ? value.text <=> operand_ : std::partial_ordering::unordered);
  }
  if (value.type != AttributeType::real && integer_) return accepts_order(value.number <=> *integer_);
  return accepts_order(real_ ? value.real() <=> *real_ : std::partial_ordering::unordered);
}

bool Condition::accepts_names(std::initializer_list<std::string_view> names) const {
  const auto fits = [&](std::string_view name) { return accepts(AttributeValue::of_text(name)); };
  return test_ == Test::unequal ? std::ranges::all_of(names, fits) : std::ranges::any_of(names, fits);
}

Status check_keys(Reader& reader, const Snapshot& snapshot, std::span<const Condition> conditions, bool is_of_spans) {
  for (const Condition& condition : conditions) {
    if (Status status = check_key(reader, snapshot, condition.key(), is_of_spans); !status.ok()) return status;
  }
  return {};
}

std::string spelling_of(std::span<const Condition> conditions) {
  std::string text;
  for (const Condition& condition : conditions) text.append(text.empty() ? "" : kJoiner).append(condition.spelling());
  return text;
}

}  // namespace kymo::analysis
