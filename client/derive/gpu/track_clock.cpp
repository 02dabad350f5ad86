#include "client/derive/gpu/track_clock.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/bytes.hpp"

namespace kymo::derive {
namespace {

/// Crystals are good to 100 ppm each.
constexpr double kGreatestDrift = 200e-6;

Nanos whole_nanos(double time) {
  constexpr auto kFarthest = static_cast<double>(kEndOfTime) / 2;
  return std::isnan(time) ? 0 : std::llround(std::clamp(time, -kFarthest, kFarthest));
}

Nanos time_after(Nanos origin, double distance) {
  return std::clamp(origin + whole_nanos(distance), kEarliestTime, kLatestTime);
}

double between(Nanos from, Nanos to) {
  return static_cast<double>(to - from);
}

/// How far past the moment at which a zone is given its end may seem to lie, as a share of the clock's range. The rest
/// of the range is taken to be the past.
constexpr double kFutureShare = 0.125;

}  // namespace

double ClockRate::range() const {
  return std::ldexp(1.0, static_cast<int>(bits));
}

double ClockRate::distance(uint64_t origin, uint64_t ticks, double near) const {
  const unsigned unused = 64 - bits;
  const auto shortest = static_cast<double>(static_cast<int64_t>((ticks - origin) << unused) >> unused);
  return unused == 0 ? shortest : shortest + range() * std::round((near - shortest) / range());
}

CalibratedClock::CalibratedClock(ClockRate rate, uint64_t ticks, Nanos time, Nanos error)
    : rate_(rate),
      first_ticks_(ticks),
      first_time_(time),
      points_{{0, 0, static_cast<double>(error)}},
      frozen_until_(-INFINITY) {}

Nanos CalibratedClock::last_time() const {
  return time_after(first_time_, points_.back().time);
}

std::pair<double, double> CalibratedClock::slope() const {
  // A rate changes with the temperature.
  constexpr double kWander = 20e-6;
  if (points_.size() == 1) return {rate_.tick != 0 ? rate_.tick : 1, kGreatestDrift};
  const Point& first = rate_.tick != 0 ? points_.front() : points_.end()[-2];
  const Point& last = points_.back();
  const double doubt = (first.error + last.error) / (last.time - first.time) + kWander;
  if (rate_.tick != 0 && !(doubt < kGreatestDrift)) return {rate_.tick, kGreatestDrift};
  return {(last.time - first.time) / (last.ticks - first.ticks), std::min(doubt, 1.0)};
}

CalibratedClock::Point CalibratedClock::extend(const Point& from, double ticks) const {
  const auto [tick, doubt] = slope();
  const double distance = (ticks - from.ticks) * tick;
  return {ticks, from.time + distance, from.error + std::abs(distance) * doubt};
}

CalibratedClock::Point CalibratedClock::at(double ticks) const {
  const auto after = std::ranges::upper_bound(points_, ticks, {}, &Point::ticks);
  if (after == points_.begin()) return extend(points_.front(), ticks);
  if (after == points_.end()) return extend(points_.back(), ticks);
  const Point& before = after[-1];
  const double share = (ticks - before.ticks) / (after->ticks - before.ticks);
  return {ticks, std::lerp(before.time, after->time, share), std::lerp(before.error, after->error, share)};
}

bool CalibratedClock::add(uint64_t ticks, Nanos time, Nanos error) {
  // A declared rate may be rounded, or slewed by NTP. What is off by more than this share has jumped.
  constexpr double kGreatestRateError = 0.01;
  constexpr double kLeastJump = 20 * kMicrosecond;
  constexpr size_t kMostPoints = 16384;
  const Point last = points_.back();
  Point point{0, between(first_time_, time), static_cast<double>(error)};
  const double elapsed = point.time - last.time;
  point.ticks = rate_.distance(first_ticks_, ticks, last.ticks + (has_rate() ? elapsed / slope().first : 0));

  if (rate_.tick == 0) {
    if (point.ticks < last.ticks && elapsed > 0) return false;
  } else {
    const Point expected = extend(last, point.ticks);
    const double slack = point.error + last.error + kLeastJump + std::abs(elapsed) * kGreatestRateError;
    if (std::abs(point.time - expected.time) > slack) return false;
    const double least = std::max(point.time - point.error, expected.time - expected.error);
    const double greatest = std::min(point.time + point.error, expected.time + expected.error);
    if (least <= greatest) point = {point.ticks, (least + greatest) / 2, (greatest - least) / 2};
  }

  const Point reached = frozen_until_ > last.ticks ? at(frozen_until_) : last;
  if (point.ticks <= reached.ticks || point.time <= reached.time) return true;
  if (reached.ticks != last.ticks) points_.push_back(reached);
  points_.push_back(point);
  if (rate_.tick != 0) narrow_earlier_points();
  // The first point stays, for the rate.
  while (points_.size() > kMostPoints) points_.erase(points_.begin() + 1);
  return true;
}

void CalibratedClock::narrow_earlier_points() {
  constexpr size_t kMostNarrowed = 64;
  const size_t first = points_.size() - std::min(points_.size(), kMostNarrowed);
  for (size_t index = points_.size() - 1; index-- != first;) {
    Point& point = points_[index];
    const bool is_frozen = frozen_until_ > (index != 0 ? points_[index - 1].ticks : -INFINITY);
    const Point implied = extend(points_[index + 1], point.ticks);
    const double least = std::max(point.time - point.error, implied.time - implied.error);
    const double greatest = std::min(point.time + point.error, implied.time + implied.error);
    const double time = (least + greatest) / 2;
    const bool keeps_order = time < points_[index + 1].time && (index == 0 || time > points_[index - 1].time);
    if (is_frozen || implied.error >= point.error || least > greatest || !keeps_order) return;
    point = {point.ticks, time, (greatest - least) / 2};
  }
}

double CalibratedClock::ticks_of_end(const TickedZone& zone) const {
  const Point& last = points_.back();
  const double when_given = last.ticks + (between(first_time_, zone.given) - last.time) / slope().first;
  return rate_.distance(first_ticks_, zone.begin + zone.length, when_given + (kFutureShare - 0.5) * rate_.range());
}

PlacedZone CalibratedClock::place(const TickedZone& zone) const {
  const double end_ticks = ticks_of_end(zone);
  const Point begin = at(end_ticks - rate_.distance(0, zone.length));
  const Point end = at(end_ticks);
  return {time_after(first_time_, begin.time), time_after(first_time_, std::max(end.time, begin.time)),
          whole_nanos(std::ceil(std::max(begin.error, end.error)))};
}

void CalibratedClock::freeze(const TickedZone& zone) {
  frozen_until_ = std::max(frozen_until_, ticks_of_end(zone));
}

std::pair<double, double> InferredClock::span_of(const TickedZone& zone) const {
  const double when_given = (between(first_->given, zone.given) - greatest_) / rate_.tick;
  // Until there are bounds, the first zone says where the clock stands.
  const double near = observed_at_ != 0 ? when_given + (kFutureShare - 0.5) * rate_.range() : 0;
  const double end = rate_.distance(first_->begin, zone.begin + zone.length, near);
  return {(end - rate_.distance(0, zone.length)) * rate_.tick, end * rate_.tick};
}

bool InferredClock::observe(const TickedZone& zone) {
  const bool is_first = !first_;
  if (is_first) first_ = zone;
  const auto [begin, end] = span_of(zone);
  const double least = zone.submitted ? between(first_->given, *zone.submitted) - begin : -INFINITY;
  const double greatest = between(first_->given, zone.given) - end;
  const double drift = std::max(between(observed_at_, zone.given), 0.0) * kGreatestDrift;
  observed_at_ = std::max(observed_at_, zone.given);
  least_ = std::max(least_ - drift, least);
  greatest_ = std::min(greatest_ + drift, greatest);
  if (!is_first && least_ <= greatest_) return true;
  least_ = std::min(least, greatest);
  greatest_ = greatest;
  offset_.reset();
  return is_first;
}

PlacedZone InferredClock::place(const TickedZone& zone, bool starts_batch) {
  const auto [begin, end] = span_of(zone);
  const bool is_bounded = std::isfinite(least_);
  const double best = is_bounded ? least_ : greatest_;
  if (!offset_) {
    offset_ = best;
    placed_until_ = end;
  } else if (starts_batch && begin >= placed_until_) {
    // The offset shrinks by no more than the device was idle, so that no zone is moved into the one before it.
    offset_ = std::max(best, *offset_ - (begin - placed_until_));
  }
  placed_until_ = std::max(placed_until_, end);
  const Nanos origin = time_after(first_->given, *offset_);
  return {time_after(origin, begin), time_after(origin, end),
          is_bounded ? whole_nanos(std::ceil(std::max(greatest_ - *offset_, *offset_ - least_))) : kUnknownClockError};
}

}  // namespace kymo::derive
