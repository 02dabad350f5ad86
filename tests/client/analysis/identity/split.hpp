// Checks the profile of a program that divides its time between two functions.
#pragma once

#include <doctest/doctest.h>

#include "tests/support/queries.hpp"

namespace kymo::test {

constexpr const char* kIncludeFlag = "-I" KYMO_SOURCE "/server/include";

inline std::string source_named(const std::string& name) {
  return KYMO_SOURCE "/tests/client/analysis/identity/programs/" + name;
}

/// `heavy` has four fifths of the time, and nearly all code has a name.
inline void check_language(const std::map<std::string, SampleRow>& rows, const std::string& heavy,
                           const std::string& light) {
  const auto share =
      static_cast<double>(rows.at(heavy).weight) / static_cast<double>(rows.at(heavy).weight + rows.at(light).weight);
  CHECK(std::abs(share - 0.8) < 0.04);
  int64_t all = 0;
  int64_t unnamed = 0;
  for (const auto& [name, row] : rows) {
    all += row.self_samples;
    if (name.starts_with("[unknown") || name.starts_with("[split") || contains(name, "+0x") || name.starts_with("_R") ||
        contains(name, "$LT$"))
      unnamed += row.self_samples;
  }
  CHECK(unnamed * 50 < all);
}

}  // namespace kymo::test
