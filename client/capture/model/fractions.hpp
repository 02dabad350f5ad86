// Units for fractional sample weights. Weights are stored as integers, so weights that came with fractions are scaled
// to one of these units, and scaled back for display.
#pragma once

#include <cstdint>
#include <string_view>

namespace kymo::capture {

constexpr std::string_view kThousandths = "thousandths";
constexpr std::string_view kMillionths = "millionths";
constexpr std::string_view kBillionths = "billionths";

/// How many of `unit` make 1. Returns 1 for any other unit.
constexpr int64_t parts_in(std::string_view unit) {
  return unit == kThousandths ? 1000 : unit == kMillionths ? 1'000'000 : unit == kBillionths ? 1'000'000'000 : 1;
}

}  // namespace kymo::capture
