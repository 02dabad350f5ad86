// The benchmark's measurements, and the goals that they are checked against.
#pragma once

#include <string>
#include <vector>

#include "tests/bench/chart.hpp"

namespace kymo::bench {

/// The same measurement, made in several rounds.
struct Samples {
  std::vector<double> values;

  [[nodiscard]] double median() const;
  [[nodiscard]] double percentile(size_t percent) const;
  [[nodiscard]] double greatest() const;
  /// "median (least to greatest)", after dividing by `unit`.
  [[nodiscard]] std::string text(double unit = 1, int decimals = 1) const;
};

/// Prints figures, and keeps count of the goals that they miss.
class Results {
 public:
  static void section(const std::string& title);
  static void figure(const std::string& name, const std::string& value);
  void goal(const std::string& name, double value, double most, const std::string& unit);

  [[nodiscard]] int misses() const { return misses_; }

  Chart chart;

 private:
  int misses_ = 0;
};

}  // namespace kymo::bench
