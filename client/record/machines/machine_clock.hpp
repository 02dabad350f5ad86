// Steers the line that maps one machine's times to the capture's, and keeps the bound on its error.
//
// The index cannot change, so a time that has been mapped stays where it is. Each measurement can therefore only bend
// the line after the latest such time. It jumps only where the clock has stepped.
#pragma once

#include <optional>

#include "client/capture/model/stream_clocks.hpp"
#include "client/record/machines/clock_estimator.hpp"

namespace kymo::record {

/// In all functions, `base` is what must be added to the recorder's time to get the capture's.
class MachineClock {
 public:
  /// A clock that measurements will be added to.
  explicit MachineClock(uint32_t machine) : news_{machine, {ClockFit::Basis::measured}} {}
  /// A clock whose offset to the recorder's is fixed: `exact`, or by the `wall_clock`.
  MachineClock(uint32_t machine, ClockFit::Basis basis, Nanos offset);

  /// Returns the size of the clock's step, if it has made one.
  std::optional<Nanos> add(const ClockMeasurement& measurement);
  /// Notes that these times of the machine's are about to be mapped.
  void note_mapped(Nanos from, Nanos to);
  /// Bends the line towards the estimate. Until the first call, the machine's times are the capture's.
  void steer(Nanos base);
  /// Brings the error bound up to date. It need not hold for times before `from`, which is on the capture's clock.
  void update_error(Nanos base, Nanos from);

  [[nodiscard]] uint32_t machine() const { return news_.machine; }
  [[nodiscard]] bool is_measured() const { return news_.fit.basis == ClockFit::Basis::measured; }
  [[nodiscard]] bool agrees_with(const ClockMeasurement& measurement) const {
    return estimator_.agrees_with(measurement);
  }
  /// The latest estimate of the offset to the recorder's clock.
  [[nodiscard]] Nanos offset() const { return is_measured() ? estimator_.offset_at(measured_at_).likely : offset_; }
  /// The capture's time for the earliest that has been mapped, or kEndOfTime.
  [[nodiscard]] Nanos begin() const { return begin_ != kEndOfTime ? line_.map(begin_) : kEndOfTime; }

  /// What has changed since the last call, if anything.
  std::optional<ClockRecord> take_news();

 private:
  void add_knot(Nanos own, Nanos time, double rate);
  [[nodiscard]] Nanos error_at(Nanos own, Nanos base) const;

  ClockEstimator estimator_;
  Nanos offset_ = 0;  // unless it is measured
  ClockLine line_;
  ClockRecord news_;
  std::optional<ClockFit> told_;
  // These are on the machine's clock.
  Nanos begin_ = kEndOfTime;
  Nanos mapped_until_ = kStartOfTime;
  Nanos measured_at_ = kStartOfTime;
  Nanos checked_until_ = kStartOfTime;  // the error bound covers the times up to here
  Nanos past_ = kEndOfTime;             // the earliest time that the bound must cover, and its error
  Nanos past_error_ = 0;
  Nanos step_error_ = 0;
  bool has_stepped_ = false;         // and the line has not followed yet
  Nanos stepped_at_ = kStartOfTime;  // on the recorder's clock
};

}  // namespace kymo::record
