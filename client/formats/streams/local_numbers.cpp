#include "client/formats/streams/local_numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "client/formats/streams/decimal.hpp"

namespace kymo::formats {
namespace {

constexpr std::string_view kMinusSigns[] = {"-", kTypesetMinus, "\u2013"};
/// These only ever separate thousands.
constexpr std::string_view kGroupSpaces[] = {" ", "'", "\u00a0", "\u2009", "\u202f", "\u2019"};

bool take_any(std::string_view& text, std::span<const std::string_view> starts) {
  const auto found =
      std::find_if(starts.begin(), starts.end(), [&](std::string_view start) { return text.starts_with(start); });
  if (found != starts.end()) text.remove_prefix(found->size());
  return found != starts.end();
}

/// Converts the full-width characters U+FF01 to U+FF3F, which East Asian keyboards type, to ASCII.
std::string in_half_width(std::string_view text) {
  std::string result;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool is_full_width = text.size() >= 3 && text.starts_with("\xef\xbc");
    if (is_full_width) text.remove_prefix(2);
    result += is_full_width ? static_cast<char>(text[0] - '\x81' + '!') : text[0];
  }
  return result;
}

/// Takes the sign off the text, and returns whether the number is negative.
bool take_local_sign(std::string_view& text) {
  if (take_any(text, kMinusSigns)) return true;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    return true;
  }
  const bool ends_in_minus = !text.starts_with('+') && text.ends_with('-');
  if (ends_in_minus) text.remove_suffix(1);
  if (text.starts_with('+')) text.remove_prefix(1);
  return ends_in_minus;
}

/// Whether `mark`, and nothing else, parts the digits into thousands. In India, all groups but the last have two.
bool is_grouped(std::string_view text, char mark) {
  size_t end = text.find_first_of("., ");
  if (end == 0 || end > 3 || text[0] == '0') return false;
  while (end < text.size()) {
    if (text[end] != mark) return false;
    const size_t start = end + 1;
    end = std::min(text.find_first_of("., ", start), text.size());
    if (end - start != 3 && (end - start != 2 || end == text.size() || mark != ',')) return false;
  }
  return true;
}

}  // namespace

std::string LocalNumber::digits_for(char writers_decimal_mark) const {
  std::string result = digits;
  if (ambiguous_mark != 0 && ambiguous_mark != writers_decimal_mark) std::erase(result, '.');
  return result;
}

std::optional<LocalNumber> read_local_number(std::string_view text) {
  if (!text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos)
    return LocalNumber{std::string(text)};
  const std::string half_width = in_half_width(text);
  text = half_width;
  LocalNumber number{take_local_sign(text) ? "-" : ""};
  std::string whole;  // digits and marks, with a plain space for any of kGroupSpaces
  while (!text.empty() && text[0] != 'e' && text[0] != 'E') {
    if ((text[0] >= '0' && text[0] <= '9') || text[0] == '.' || text[0] == ',') {
      whole += text[0];
      text.remove_prefix(1);
    } else if (take_any(text, kGroupSpaces)) {
      whole += ' ';
    } else {
      return std::nullopt;
    }
  }
  const std::string_view exponent = text;
  if (whole.ends_with(',')) return std::nullopt;

  std::string fraction;
  const size_t last = whole.find_last_of(".,");
  if (last != std::string::npos && whole.find(whole[last]) == last) {
    const bool is_ambiguous = exponent.empty() && is_grouped(whole, whole[last]);
    (is_ambiguous ? number.ambiguous_mark : number.decimal_mark) = whole[last];
    fraction = "." + whole.substr(last + 1);
    whole.resize(last);
  }
  if (const size_t first = whole.find_first_of("., "); first != std::string::npos) {
    const char mark = whole[first];
    if (!is_grouped(whole, mark)) return std::nullopt;
    if (mark != ' ') number.decimal_mark = mark == '.' ? ',' : '.';
    std::erase(whole, mark);
  }
  number.digits.append(whole).append(fraction).append(exponent);
  return read_real(number.digits) ? std::optional(std::move(number)) : std::nullopt;
}

void DecimalMarkEvidence::add(const LocalNumber& number) {
  has_point_ |= number.decimal_mark == '.';
  has_comma_ |= number.decimal_mark == ',';
}

std::string describe_ambiguity(const LocalNumber& number) {
  std::string written = number.digits;
  std::replace(written.begin(), written.end(), '.', number.ambiguous_mark);
  return fmt::format("'{}' is ambiguous, since '{}' may separate thousands or decimals; write {} or {}0", written,
                     number.ambiguous_mark, number.digits_for(0), number.digits);
}

}  // namespace kymo::formats
