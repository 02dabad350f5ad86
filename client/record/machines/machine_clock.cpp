#include "client/record/machines/machine_clock.hpp"

#include <cmath>

namespace kymo::record {
namespace {

/// For a line that is certainly wrong, as after a slow first round trip. A jump would look like a hitch.
constexpr double kFastestSlew = 0.01;

}  // namespace

MachineClock::MachineClock(uint32_t machine, ClockFit::Basis basis, Nanos offset)
    : offset_(offset), news_{machine, {basis}} {
  if (basis == ClockFit::Basis::wall_clock) news_.fit.error = news_.fit.measured_error = kUnknownClockError;
}

std::optional<Nanos> MachineClock::add(const ClockMeasurement& measurement) {
  // Another connection's query may have been under way during the step.
  if (measurement.sent < stepped_at_) return std::nullopt;
  ClockFit& fit = news_.fit;
  const bool is_first = fit.measurements++ == 0;
  const Nanos round_trip = std::max<Nanos>(measurement.round_trip(), 0);
  fit.least_round_trip = is_first ? round_trip : std::min(fit.least_round_trip, round_trip);
  news_.measurements.push_back(measurement);
  const Nanos expected = is_first ? 0 : offset();
  const bool is_steady = estimator_.add(measurement);
  measured_at_ = is_steady ? std::max(measured_at_, measurement.answered) : measurement.answered;
  fit.drift = estimator_.drift();
  if (is_steady) return std::nullopt;
  ++fit.steps;
  has_stepped_ = true;
  stepped_at_ = measurement.arrived;
  // When it stepped is not known, so the events since the last measurement may be off by all of the step.
  step_error_ = std::clamp(std::abs(expected - offset()), step_error_, kLatestTime);
  return expected - offset();
}

void MachineClock::note_mapped(Nanos from, Nanos to) {
  begin_ = std::min(begin_, from);
  mapped_until_ = std::max(mapped_until_, to);
}

void MachineClock::add_knot(Nanos own, Nanos time, double rate) {
  const ClockKnot knot{own, std::clamp(time, kEarliestTime, kLatestTime),
                       std::llround(std::ldexp(rate, ClockKnot::kRateBits))};
  if (is_time(own) && line_.add(knot)) news_.knots.push_back(knot);
}

void MachineClock::steer(Nanos base) {
  if (line_.knots().empty()) {
    const bool has_mapped = mapped_until_ != kStartOfTime;
    const Nanos own = has_mapped ? mapped_until_ : is_measured() ? measured_at_ : 0;
    add_knot(own, has_mapped ? own : own + offset() + base, 0);
    checked_until_ = own;
  }
  if (line_.knots().empty()) return;
  const Nanos from = std::max(mapped_until_, line_.knots().back().own);
  if (is_measured() && (measured_at_ > from || has_stepped_)) {
    const Nanos to = std::max(measured_at_, from + 1);
    const OffsetRange range = estimator_.offset_at(to);
    const Nanos wanted = to + range.likely + base;
    const Nanos start = line_.map(from);
    const Nanos offset = line_.map(to) - to - base;
    if (has_stepped_) {
      add_knot(to, std::max(wanted, start), estimator_.drift());
      checked_until_ = to;
      // If times from after the step have been mapped too late, the line stays level until the truth has caught up.
      has_stepped_ = wanted < start;
    } else if (std::abs(offset - range.likely) > (range.greatest - range.least) / 32) {
      const double limit = offset < range.least || offset > range.greatest ? kFastestSlew : kGreatestDrift;
      const double rate = static_cast<double>(wanted - start) / static_cast<double>(to - from) - 1;
      add_knot(from, start, std::clamp(rate, -limit, limit));
      add_knot(to, line_.map(to), estimator_.drift());
    }
  }
  const Nanos latest = std::max(from, measured_at_);
  news_.fit.offset = line_.map(latest) - latest;
}

Nanos MachineClock::error_at(Nanos own, Nanos base) const {
  const OffsetRange range = estimator_.offset_at(own);
  const Nanos offset = line_.map(own) - own - base;
  return std::min(std::max(offset - range.least, range.greatest - offset), kLatestTime);
}

void MachineClock::update_error(Nanos base, Nanos from) {
  if (!is_measured() || line_.knots().empty()) return;
  ClockFit& fit = news_.fit;
  // Both the line and the truth are straight between these times.
  for (const Nanos own : {mapped_until_, measured_at_}) {
    if (own >= checked_until_) fit.measured_error = std::max(fit.measured_error, error_at(own, base));
  }
  checked_until_ = std::max(checked_until_, measured_at_);

  // The history from before the first measurement is off by the drift since, which later measurements narrow down.
  const ClockKnot& first = line_.knots().front();
  const Nanos past =
      std::max(begin_, from != kStartOfTime ? std::min(from, first.time) - first.time + first.own : from);
  if (past < first.own && fit.steps == 0) {
    past_error_ = past == past_ ? std::min(past_error_, error_at(past, base)) : error_at(past, base);
    past_ = past;
  }
  fit.error = std::max({fit.measured_error, past_error_, step_error_});
}

std::optional<ClockRecord> MachineClock::take_news() {
  // A machine whose times are the capture's has no error, whatever is known of its clock.
  ClockFit fit = news_.fit;
  if (line_.knots().empty()) fit = {.least_round_trip = fit.least_round_trip, .measurements = fit.measurements};
  if (std::exchange(told_, fit) == fit && news_.knots.empty()) return std::nullopt;
  return ClockRecord{news_.machine, fit, std::exchange(news_.measurements, {}), std::exchange(news_.knots, {})};
}

}  // namespace kymo::record
