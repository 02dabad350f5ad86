// Computes medians, and prints the benchmark's figures and goals.
#include "tests/bench/results.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kymo::bench {

double Samples::median() const {
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double Samples::percentile(size_t percent) const {
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  return sorted[(sorted.size() * percent + 99) / 100 - 1];
}

double Samples::greatest() const {
  return *std::max_element(values.begin(), values.end());
}

std::string Samples::text(double unit, int decimals) const {
  const double least = *std::min_element(values.begin(), values.end());
  return fmt::format("{1:.{0}f} ({2:.{0}f} to {3:.{0}f})", decimals, median() / unit, least / unit, greatest() / unit);
}

void Results::section(const std::string& title) {
  fmt::print("\n{}\n", title);
  std::fflush(stdout);
}

void Results::figure(const std::string& name, const std::string& value) {
  fmt::print("  {:<62}{}\n", name, value);
  std::fflush(stdout);
}

void Results::goal(const std::string& name, double value, double most, const std::string& unit) {
  const bool is_met = value <= most;
  misses_ += is_met ? 0 : 1;
  figure(name, fmt::format("{:<19}goal: at most {:<6}{}", fmt::format("{:.3g} {}", value, unit), most,
                           is_met ? "met" : "MISSED"));
}

}  // namespace kymo::bench
