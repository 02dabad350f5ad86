#include "client/analysis/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "client/capture/model/fractions.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

TimeUnit unit_for(Nanos size) {
  size_t index = 0;
  while (index < 3 && size >= kTimeUnits[index + 1].length) ++index;
  return kTimeUnits[index];
}

std::string with_digits(double value, int digits) {
  const double size = std::abs(value);
  const int whole_digits = size >= 999.95 ? 4 : size >= 99.995 ? 3 : size >= 9.9995 ? 2 : 1;
  return fmt::format("{:.{}f}", value, std::max(digits - whole_digits, 0));
}

std::string scaled(double value, double step, std::initializer_list<const char*> suffixes) {
  const auto* suffix = suffixes.begin();
  for (; std::abs(value) >= 999.5 && suffix + 1 != suffixes.end(); ++suffix) value /= step;
  return (suffix == suffixes.begin() ? fmt::format("{:.0f}", value) : with_digits(value, 3)) + *suffix;
}

std::string with_unit(const std::string& number, std::string_view unit) {
  return unit.empty() || std::ranges::count(kParameterUnits, unit) != 0 ? number : number + " " + printable(unit);
}

std::string format_integer(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  return number < 0 ? "-" + format_count(0 - bits) : format_count(bits);
}

/// Formats `number / parts` with all its decimals.
std::string format_fraction(int64_t number, int64_t parts) {
  std::string text = (number < 0 ? "-" : "") + format_integer(std::abs(number) / parts);
  if (number % parts == 0) return text;
  text += '.' + std::to_string(std::abs(number) % parts + parts).substr(1);
  return text.erase(text.find_last_not_of('0') + 1);
}

}  // namespace

std::string format_time(Nanos time) {
  time = std::clamp(time, kStartOfTime, kEndOfTime);
  const Nanos size = std::abs(time);
  if (size < kMicrosecond) return fmt::format("{} ns", time);
  const TimeUnit unit = unit_for(size + size / 20'000);  // 999.97 rounds to 1.000 of the next unit
  return fmt::format("{} {}", with_digits(static_cast<double>(time) / static_cast<double>(unit.length), 4), unit.name);
}

std::string format_moment(Nanos time, Nanos resolution) {
  const Nanos size = std::abs(time);
  if (size == 0) return "0";
  const TimeUnit unit = unit_for(std::max(size, resolution));
  std::string text = fmt::format("{}{}", time < 0 ? "-" : "", size / unit.length);
  int digits = 0;
  for (Nanos digit_value = unit.length; digit_value > std::max<Nanos>(resolution, 1); digit_value /= 10, ++digits) {
    if (digits % 3 == 0) text += digits == 0 ? '.' : ' ';
    text += static_cast<char>('0' + size % digit_value / (digit_value / 10));
  }
  return fmt::format("{} {}", text, unit.name);
}

std::string format_count(uint64_t count) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_compact(double value) {
  return scaled(value, 1000, {"", " k", " M", " G", " T"});
}

std::string format_bytes(double bytes) {
  return scaled(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB"});
}

std::string format_value(double value, std::string_view unit) {
  if (parts_in(unit) != 1 && std::abs(value) < 0x1p62) return format_fraction(std::llround(value), parts_in(unit));
  const bool moderate = std::abs(value) < 1e15;
  if (moderate && unit == "bytes") return format_bytes(value);
  if (moderate && unit == "bytes/s") return format_bytes(value) + "/s";
  if (moderate && unit == "/s") return format_compact(value) + "/s";
  if (moderate && unit == "ns") return format_time(std::llround(value));
  const bool whole = moderate && (value == std::floor(value) || std::abs(value) >= 999.95);
  return with_unit(whole ? format_integer(std::llround(value)) : fmt::format("{:.4g}", value), unit);
}

std::string format_value(const Point& point, std::string_view unit) {
  if (point.is_real || unit == "bytes" || unit == "ns" || unit == "bytes/s" || unit == "/s")
    return format_value(point.value(), unit);
  return with_unit(format_integer(point.number), unit);
}

}  // namespace kymo::analysis
