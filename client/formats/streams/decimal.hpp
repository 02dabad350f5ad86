// Parses decimal numbers for the importers. Integers are computed from the digits, so they lose no precision.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

/// U+2212, which word processors and some locales write. Every function here takes it for a minus sign.
constexpr std::string_view kTypesetMinus = "\u2212";

/// A decimal number, such as "-12.5" or "1e3", times ten to the power of `shift`, from its digits and so exactly.
/// Halves are rounded away from 0. None unless all of `text` is such a number, and the result fits.
std::optional<int64_t> read_decimal(std::string_view text, int shift = 0);

/// None unless all of `text` is a whole number that fits, in any form: "1000", "1000.0" or "1e3".
std::optional<int64_t> read_whole(std::string_view text);

/// Parses a counter's value if it is to be kept as an integer: if it is written as one, or is a whole number that a
/// double cannot hold.
std::optional<int64_t> read_integer(std::string_view text);

/// The powers of ten at which the digits of a decimal number stand.
struct DigitExponents {
  int last = 0;          // -2 for "1.50"
  int last_nonzero = 0;  // -1 for "1.50", and 2 for "1500"; 0 if all digits are 0
};
DigitExponents digit_exponents(std::string_view text);

/// None unless all of `text` is a finite number. It may start with a plus sign.
std::optional<double> read_real(std::string_view text);

/// None unless all of `text` is "inf" or "nan", in any case and with any sign.
std::optional<double> read_non_finite(std::string_view text);

}  // namespace kymo::formats
