#include "client/record/machines/clock_estimator.hpp"

#include <algorithm>
#include <cmath>

namespace kymo::record {
namespace {

constexpr size_t kMostSamples = 256;
constexpr Nanos kSampleLength = 50 * kMillisecond;
/// How far a clock's rate may stray from one line within the samples, as when the machine warms up.
constexpr double kWander = 2e-6;
constexpr int kSearchSteps = 28;

/// Where a concave function of the drift is greatest.
double find_peak(const auto& function) {
  double low = -kGreatestDrift;
  double high = kGreatestDrift;
  for (int step = 0; step < kSearchSteps; ++step) {
    const double third = (high - low) / 3;
    function(low + third) < function(high - third) ? low += third : high -= third;
  }
  return (low + high) / 2;
}

/// The drift between `inside` and `outside` beyond which the function is negative.
double find_edge(const auto& function, double inside, double outside) {
  for (int step = 0; step < kSearchSteps / 2; ++step) {
    const double middle = (inside + outside) / 2;
    (function(middle) >= 0 ? inside : outside) = middle;
  }
  return outside;
}

}  // namespace

std::pair<double, double> ClockEstimator::corridor(Nanos own, Nanos origin, double least_drift, double greatest_drift,
                                                   double wander) const {
  double least = -HUGE_VAL;
  double greatest = HUGE_VAL;
  least_drift -= wander;
  greatest_drift += wander;
  for (const Sample& sample : samples_) {
    const auto since_least = static_cast<double>(own - sample.least.own);
    const auto since_greatest = static_cast<double>(own - sample.greatest.own);
    least = std::max(least, static_cast<double>(sample.least.offset - origin) +
                                std::min(since_least * least_drift, since_least * greatest_drift));
    greatest = std::min(greatest, static_cast<double>(sample.greatest.offset - origin) +
                                      std::max(since_greatest * least_drift, since_greatest * greatest_drift));
  }
  return {least, greatest};
}

double ClockEstimator::width(double drift, double wander) const {
  const Bound& newest = samples_.back().least;
  const auto [least, greatest] = corridor(newest.own, newest.offset, drift, drift, wander);
  return greatest - least;
}

bool ClockEstimator::fit() {
  const auto allowed = [&](double drift) { return width(drift, kWander); };
  const double widest = find_peak(allowed);
  if (allowed(widest) < 0) return false;
  least_drift_ = find_edge(allowed, widest, -kGreatestDrift);
  greatest_drift_ = find_edge(allowed, widest, kGreatestDrift);
  // Trips that are less than a second apart show jitter and not drift, so a drift must win by that much.
  drift_ = find_peak([&](double drift) { return width(drift, 0) - std::abs(drift) * static_cast<double>(kSecond); });
  drift_ = std::clamp(drift_, least_drift_, greatest_drift_);
  return true;
}

bool ClockEstimator::add(const ClockMeasurement& measurement) {
  const Sample sample{measurement.sent,
                      {measurement.received, measurement.sent - measurement.received},
                      {measurement.answered, measurement.arrived - measurement.answered}};
  if (!samples_.empty() && sample.sent - samples_.back().sent < kSampleLength && agrees_with(measurement)) {
    Sample& last = samples_.back();
    if (sample.least.offset <= last.least.offset && sample.greatest.offset >= last.greatest.offset) return true;
    if (sample.least.offset > last.least.offset) last.least = sample.least;
    if (sample.greatest.offset < last.greatest.offset) last.greatest = sample.greatest;
  } else {
    if (samples_.size() == kMostSamples) samples_.pop_front();
    samples_.push_back(sample);
  }
  // A rate that has changed is followed by forgetting. After a step, not even the previous sample fits.
  const bool had_others = samples_.size() > 1;
  while (!fit() && samples_.size() > 1)
    samples_.erase(samples_.begin(), samples_.begin() + static_cast<ptrdiff_t>(samples_.size() / 2));
  return samples_.size() > 1 || !had_others;
}

OffsetRange ClockEstimator::offset_at(Nanos own) const {
  const Nanos origin = samples_.back().least.offset;
  const auto [least, greatest] = corridor(own, origin, least_drift_, greatest_drift_, kWander);
  const auto [low, high] = corridor(own, origin, drift_, drift_, 0);
  return {origin + std::llround(std::min(least, greatest)) - 1, origin + std::llround((low + high) / 2),
          origin + std::llround(std::max(least, greatest)) + 1};
}

bool ClockEstimator::agrees_with(const ClockMeasurement& measurement) const {
  return measurement.sent - measurement.received <= offset_at(measurement.received).greatest &&
         measurement.arrived - measurement.answered >= offset_at(measurement.answered).least;
}

}  // namespace kymo::record
