#include "client/formats/streams/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kymo::formats {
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

/// Takes a sign off the text, and returns whether it was a minus.
bool take_sign(std::string_view& text) {
  if (!text.starts_with(kTypesetMinus)) return !take(text, '+') && take(text, '-');
  text.remove_prefix(kTypesetMinus.size());
  return true;
}

/// Takes an exponent such as "e-3" off the text. It is 0 if there is none, and none if it has no digits.
std::optional<int> take_exponent(std::string_view& text) {
  constexpr int kWildExponent = 1000;
  if (!take(text, 'e') && !take(text, 'E')) return 0;
  const bool is_negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  if (digits.empty()) return std::nullopt;
  int exponent = 0;
  for (const char digit : digits) exponent = std::min(exponent * 10 + digit - '0', kWildExponent);
  return is_negative ? -exponent : exponent;
}

/// The fast path: so few digits that the result must fit, and none to round.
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

std::optional<double> read_double(std::string_view text) {
  const bool is_negative = take_sign(text);
  if (text.starts_with('-')) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return is_negative ? -value : value;
}

}  // namespace

std::optional<int64_t> read_decimal(std::string_view text, int shift) {
  if (const std::optional<int64_t> plain = read_plain_decimal(text, shift)) return plain;
  const bool is_negative = take_sign(text);
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take(text, '.') ? take_digits(text) : std::string_view();
  if (whole.empty() && fraction.empty()) return std::nullopt;
  const std::optional<int> exponent = take_exponent(text);
  if (!exponent || !text.empty()) return std::nullopt;
  int64_t left = std::ssize(whole) + shift + *exponent;  // digits before the result's point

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

std::optional<int64_t> read_whole(std::string_view text) {
  const std::optional<int64_t> value = read_decimal(text);
  return value && digit_exponents(text).last_nonzero >= 0 ? value : std::nullopt;
}

std::optional<int64_t> read_integer(std::string_view text) {
  constexpr int64_t kMostInDouble = int64_t{1} << 53;
  if (std::none_of(text.begin(), text.end(),
                   [](char letter) { return letter == '.' || letter == 'e' || letter == 'E'; }))
    return read_decimal(text);
  const std::optional<int64_t> value = read_whole(text);
  return value && (*value > kMostInDouble || *value < -kMostInDouble) ? value : std::nullopt;
}

DigitExponents digit_exponents(std::string_view text) {
  take_sign(text);
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take(text, '.') ? take_digits(text) : std::string_view();
  const int exponent = take_exponent(text).value_or(0);
  DigitExponents exponents{exponent - static_cast<int>(fraction.size())};
  if (const size_t decimals = fraction.find_last_not_of('0') + 1; decimals != 0) {
    exponents.last_nonzero = exponent - static_cast<int>(decimals);
  } else if (const size_t digits = whole.find_last_not_of('0') + 1; digits != 0) {
    exponents.last_nonzero = exponent + static_cast<int>(whole.size() - digits);
  }
  return exponents;
}

std::optional<double> read_real(std::string_view text) {
  const std::optional<double> value = read_double(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<double> read_non_finite(std::string_view text) {
  const std::optional<double> value = read_double(text);
  return value && !std::isfinite(*value) ? value : std::nullopt;
}

}  // namespace kymo::formats
