#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kymo {

/// A decimal number, such as "-12.5" or "1e3", times ten to the power of `shift`, from its digits and so exactly.
/// Halves are rounded away from 0. None unless all of `text` is such a number, and the result fits.
std::optional<int64_t> read_decimal(std::string_view text, int shift = 0);

/// None unless all of `text` is a finite number. It may start with a plus sign.
std::optional<double> read_real(std::string_view text);

}  // namespace kymo
