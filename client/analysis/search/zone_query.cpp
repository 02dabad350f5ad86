#include "client/analysis/search/zone_query.hpp"

#include <algorithm>
#include <charconv>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

using ParseNumber = std::optional<int64_t> (*)(std::string_view);

std::optional<int64_t> parse_integer(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x");
  if (is_hexadecimal) text.remove_prefix(2);
  int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, is_hexadecimal ? 16 : 10);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<Bounds> parse_bounds(std::string_view text, ParseNumber parse, std::string_view bare_sign) {
  if (const size_t dots = text.find(".."); dots != std::string_view::npos) {
    const std::optional<int64_t> least = parse(text.substr(0, dots));
    const std::optional<int64_t> most = parse(text.substr(dots + 2));
    return least && most && *least <= *most ? std::optional(Bounds{*least, *most}) : std::nullopt;
  }
  const size_t length = std::min(text.find_first_not_of("<>="), text.size());
  const std::string_view sign = length != 0 ? text.substr(0, length) : bare_sign;
  const std::optional<int64_t> number = parse(text.substr(length));
  if (!number) return std::nullopt;
  if (sign == "=") return Bounds{*number, *number};
  if (sign == ">=") return Bounds{.least = *number};
  if (sign == "<=") return Bounds{.most = *number};
  if (sign == ">" && *number != INT64_MAX) return Bounds{.least = *number + 1};
  if (sign == "<" && *number != INT64_MIN) return Bounds{.most = *number - 1};
  return std::nullopt;
}

}  // namespace

std::string title_of(const ZoneQuery& query) {
  const std::string conditions = printable(spelling_of(query.conditions));
  ZoneQuery rest = query;
  rest.conditions.clear();
  return rest.is_empty() ? conditions : "Find's matches" + (conditions.empty() ? "" : " with " + conditions);
}

std::optional<ZoneQuery> ZoneQueryForm::read() {
  errors = {};
  const auto pattern_in = [&](Field field) {
    Result<Pattern> pattern = uses_expressions ? Pattern::expression(fields[field]) : Pattern::part(fields[field]);
    if (pattern.ok()) return *pattern;
    errors[field] = "Not a regular expression: " + pattern.error().message;
    return Pattern();
  };
  const auto bounds_in = [&](Field field, ParseNumber parse, const char* bare_sign, const char* complaint) {
    std::string text = fields[field];
    std::erase(text, ' ');
    const std::optional<Bounds> bounds = parse_bounds(text, parse, bare_sign);
    if (!bounds && !text.empty()) errors[field] = complaint;
    return bounds;
  };
  ZoneQuery query{
      pattern_in(kName),
      bounds_in(kDuration, parse_time, ">=", "A duration has a unit: >2ms, <50us, or from less to more as 1ms..5ms")
          .value_or(Bounds{}),
      bounds_in(kValue, parse_integer, "=", "A value is a whole number: 42, >100, or from less to more as 1..5"),
      pattern_in(kText), pattern_in(kThread)};
  if (query.duration != Bounds{}) query.timing = timing;
  Result<std::vector<Condition>> conditions = Condition::parse_all(fields[kWhere]);
  if (conditions.ok()) query.conditions = std::move(*conditions);
  if (!conditions.ok()) errors[kWhere] = capitalized(conditions.error().message);
  return errors == decltype(errors){} ? std::optional(query) : std::nullopt;
}

}  // namespace kymo::analysis
