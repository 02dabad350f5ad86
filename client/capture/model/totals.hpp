// Saturating sums of lengths and amounts. Enough threads, or a forged index, would overflow any integer.
#pragma once

#include <algorithm>

#include "common/base/bytes.hpp"

namespace kymo::capture {

/// The bound on a total: the greatest length of a zone. Three such values can be added without overflow.
constexpr int64_t kGreatestTotal = kLatestTime - kEarliestTime;

/// Adds with saturation. `amount` may be as large as the sum of two totals.
constexpr void add_to(int64_t& total, int64_t amount) {
  total = std::clamp(total + amount, -kGreatestTotal, kGreatestTotal);
}

/// Reads a length or an amount.
inline int64_t get_total(ByteReader& in) {
  const int64_t total = in.get_int();
  return total >= 0 && total <= kGreatestTotal ? total : in.fail();
}

}  // namespace kymo::capture
