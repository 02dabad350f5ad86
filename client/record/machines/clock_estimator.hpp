// Estimates the offset and the drift of another machine's clock from round trips.
//
// A query arrives after it was sent, and so does its answer. So each round trip gives a least and a greatest offset,
// which hold however unequal the two ways are. The estimate is the line that stays furthest from all recent bounds.
// Only the fastest trip in each direction matters for that, so queueing and jitter do no harm.
#pragma once

#include <deque>

#include "client/capture/model/machine.hpp"
#include "client/namespaces.hpp"

namespace kymo::record {

/// Crystals are made to within 100 ppm, and the kernel gives up on a clock that is off by more than this.
constexpr double kGreatestDrift = 500e-6;

/// What must be added to a machine's time to get the recorder's.
struct OffsetRange {
  Nanos least = 0;
  Nanos likely = 0;
  Nanos greatest = 0;
};

class ClockEstimator {
 public:
  /// Returns false if the clock has stepped. The estimate then starts anew from this measurement.
  bool add(const ClockMeasurement& measurement);

  // These need a measurement first.
  [[nodiscard]] OffsetRange offset_at(Nanos own) const;
  /// Whether the measurement can be of the same clock.
  [[nodiscard]] bool agrees_with(const ClockMeasurement& measurement) const;
  /// The share by which the offset grows with time.
  [[nodiscard]] double drift() const { return drift_; }

 private:
  struct Bound {
    Nanos own = 0;
    Nanos offset = 0;
  };
  /// The tightest bounds of a short stretch of time.
  struct Sample {
    Nanos sent = 0;
    Bound least;
    Bound greatest;
  };

  /// The least and the greatest offset at `own` that the samples allow, less `origin`. The drift is between the two
  /// that are given, and may stray from them by `wander`.
  [[nodiscard]] std::pair<double, double> corridor(Nanos own, Nanos origin, double least_drift, double greatest_drift,
                                                   double wander) const;
  [[nodiscard]] double width(double drift, double wander) const;
  /// Returns false if no line fits the samples.
  bool fit();

  std::deque<Sample> samples_;
  double drift_ = 0;
  double least_drift_ = -kGreatestDrift;
  double greatest_drift_ = kGreatestDrift;
};

}  // namespace kymo::record
