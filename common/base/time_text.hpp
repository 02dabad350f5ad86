// Parses lengths of time that a user has typed, and lists the units.
#pragma once

#include <optional>
#include <string_view>

#include "common/base/time.hpp"

namespace kymo {

struct TimeUnit {
  std::string_view name;
  Nanos length;
};

/// All are accepted as input. The first four, in ascending order, are the units used for output.
inline constexpr TimeUnit kTimeUnits[] = {{"ns", 1},
                                          {"µs", kMicrosecond},
                                          {"ms", kMillisecond},
                                          {"s", kSecond},
                                          {"us", kMicrosecond},
                                          {"μs", kMicrosecond},
                                          {"min", 60 * kSecond},
                                          {"m", 60 * kSecond},
                                          {"h", 3600 * kSecond}};

/// Reads a number and a unit, such as "1.5s" or "12.345 678 s". Only zero may lack the unit.
std::optional<Nanos> parse_time(std::string_view typed);

}  // namespace kymo
