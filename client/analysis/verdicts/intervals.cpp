#include "client/analysis/verdicts/intervals.hpp"

#include <cmath>
#include <numbers>

#include "client/analysis/units.hpp"

namespace kymo::analysis {
namespace {

/// The probability of |t| < tan(angle) * sqrt(degrees), which for whole degrees is a finite series in the cosine.
double probability_within(double angle, unsigned degrees) {
  const bool is_odd = degrees % 2 != 0;
  double term = is_odd ? std::cos(angle) : 1;
  double sum = 0;
  for (unsigned power = is_odd ? 1 : 0; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= std::pow(std::cos(angle), 2) * (power + 1) / (power + 2);
  }
  return is_odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

struct LogMoments {
  explicit LogMoments(std::span<const double> values) : count(to_double(values.size())) {
    for (const double value : values) mean += std::log(value) / count;
    for (const double value : values) variance += std::pow(std::log(value) - mean, 2) / std::max(count - 1, 1.0);
  }

  double count;
  double mean = 0;
  double variance = 0;
};

Verdict::Change change_from(double log_ratio, double variance, double degrees, double confidence) {
  const double margin = student_t(confidence, static_cast<unsigned>(std::max(degrees, 1.0))) * std::sqrt(variance);
  return {std::expm1(log_ratio), std::expm1(log_ratio - margin), std::expm1(log_ratio + margin)};
}

}  // namespace

double student_t(double confidence, unsigned degrees_of_freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (probability_within(middle, degrees_of_freedom) < confidence ? low : high) = middle;
  }
  return std::tan(high) * std::sqrt(degrees_of_freedom);
}

double geometric_mean(std::span<const double> values) {
  return values.size() == 1 ? values[0] : std::exp(LogMoments(values).mean);
}

Verdict::Change change_between(std::span<const double> before, std::span<const double> after, double confidence) {
  const LogMoments old_side(before);
  const LogMoments new_side(after);
  const double log_ratio = new_side.mean - old_side.mean;
  // A single run is taken to vary as those of the other side do.
  if (before.size() == 1 || after.size() == 1)
    return change_from(log_ratio, (old_side.variance + new_side.variance) * (1 / old_side.count + 1 / new_side.count),
                       old_side.count + new_side.count - 2, confidence);
  const double old_part = old_side.variance / old_side.count;
  const double new_part = new_side.variance / new_side.count;
  const double divisor = old_part * old_part / (old_side.count - 1) + new_part * new_part / (new_side.count - 1);
  return change_from(log_ratio, old_part + new_part, divisor > 0 ? std::pow(old_part + new_part, 2) / divisor : 1,
                     confidence);
}

Verdict::Change change_in_pairs(std::span<const double> before, std::span<const double> after, double confidence) {
  std::vector<double> ratios(before.size());
  for (size_t pair = 0; pair < ratios.size(); ++pair) ratios[pair] = after[pair] / before[pair];
  const LogMoments moments(ratios);
  return change_from(moments.mean, moments.variance / moments.count, moments.count - 1, confidence);
}

}  // namespace kymo::analysis
