#include "client/formats/import/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kymo {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

std::string_view take_digits(std::string_view& text) {
  const auto size = static_cast<size_t>(std::find_if_not(text.begin(), text.end(), is_digit) - text.begin());
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

bool take(std::string_view& text, char letter) {
  const bool is_there = text.starts_with(letter);
  if (is_there) text.remove_prefix(1);
  return is_there;
}

/// Returns whether it is a minus.
bool take_sign(std::string_view& text) {
  return !take(text, '+') && take(text, '-');
}

/// The usual case: few enough digits for any to fit, and none to round.
std::optional<int64_t> read_plain_decimal(std::string_view text, int shift) {
  constexpr int kSafeDigits = 18;
  if (text.empty() || text.size() > kSafeDigits) return std::nullopt;
  int64_t value = 0;
  const char* next = text.begin();
  for (; next != text.end() && is_digit(*next); ++next) value = value * 10 + (*next - '0');
  if (next == text.begin() || next - text.begin() + shift > kSafeDigits) return std::nullopt;
  if (next != text.end() && *next == '.') {
    for (++next; next != text.end() && is_digit(*next); ++next, --shift) value = value * 10 + (*next - '0');
  }
  if (next != text.end() || shift < 0) return std::nullopt;
  for (; shift != 0; --shift) value *= 10;
  return value;
}

}  // namespace

std::optional<int64_t> read_decimal(std::string_view text, int shift) {
  if (const std::optional<int64_t> plain = read_plain_decimal(text, shift)) return plain;
  constexpr int64_t kWildExponent = 1000;
  const bool is_negative = take_sign(text);
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take(text, '.') ? take_digits(text) : std::string_view();
  if (whole.empty() && fraction.empty()) return std::nullopt;
  int64_t left = static_cast<int64_t>(whole.size()) + shift;  // digits before the result's point
  if (take(text, 'e') || take(text, 'E')) {
    const bool is_small = take_sign(text);
    if (text.empty()) return std::nullopt;
    int64_t exponent = 0;
    for (const char digit : take_digits(text)) exponent = std::min(exponent * 10 + digit - '0', kWildExponent);
    left += is_small ? -exponent : exponent;
  }
  if (!text.empty()) return std::nullopt;

  constexpr uint64_t kMostBeforeDigit = INT64_MAX / 10;
  uint64_t value = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (left > 0 && value > kMostBeforeDigit) return std::nullopt;
      if (left > 0) value = value * 10 + static_cast<uint64_t>(digit - '0');
      if (left-- == 0 && digit >= '5') ++value;
    }
  }
  for (; left > 0 && value != 0; --left, value *= 10) {
    if (value > kMostBeforeDigit) return std::nullopt;
  }
  if (value > uint64_t{INT64_MAX} + (is_negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(is_negative ? 0 - value : value);
}

std::optional<double> read_real(std::string_view text) {
  take(text, '+');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace kymo
