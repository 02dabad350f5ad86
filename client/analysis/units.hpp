// Formats times, counts and values for people to read.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/capture/index/nodes/point_node.hpp"
#include "client/namespaces.hpp"
#include "common/base/time_text.hpp"

namespace kymo::analysis {

double to_double(auto number) {
  return static_cast<double>(number);
}

/// Three or four digits and a unit: "16.67 ms".
std::string format_time(Nanos time);

/// A moment with as many digits as it takes to tell it from one `resolution` away: "12.345 678 s".
std::string format_moment(Nanos time, Nanos resolution);

/// "1,234,567".
std::string format_count(uint64_t count);

/// "1 zone", "1,200 zones".
std::string count_of(uint64_t count, std::string_view noun);

/// "1.23 M".
std::string format_compact(double value);

/// "12.3 MiB".
std::string format_bytes(double bytes);

/// A counter's value with its unit, which is made safe to print.
std::string format_value(double value, std::string_view unit);

/// Like the overload above, but an integer keeps all its digits.
std::string format_value(const Point& point, std::string_view unit);

}  // namespace kymo::analysis
