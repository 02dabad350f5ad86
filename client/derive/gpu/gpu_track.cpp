#include "client/derive/gpu/gpu_track.hpp"

#include <cmath>

namespace kymo::derive {
namespace {

/// How long a zone waits for the next calibration point, and then for earlier zones.
constexpr Nanos kPatience = 500 * kMillisecond;
/// How long the first zones wait for a calibration point. The server repeats the last one once a second.
constexpr Nanos kFirstPatience = 1500 * kMillisecond;
/// The error of the threads' own times against the clock that a program reads.
constexpr Nanos kThreadClockError = 5 * kMicrosecond;

Nanos earliest_of(const TickedZone& ticks, Nanos stream_start) {
  constexpr Nanos kOldest = 3600 * kSecond;
  return ticks.submitted.value_or(std::max(std::min(stream_start, ticks.given), kEarliestTime + kOldest) - kOldest);
}

bool lies_within_bounds(const PlacedZone& place, const TickedZone& ticks, Nanos stream_start) {
  const Nanos slack = std::max<Nanos>(place.error, 0) + kThreadClockError;
  return place.begin + slack >= earliest_of(ticks, stream_start) && place.end - slack <= ticks.given;
}

}  // namespace

void GpuTrack::declare(ClockRate rate, Nanos now) {
  if (rate_ && *rate_ != rate) {
    place_ready_zones(kEndOfTime);
    clock_.reset();
    previous_clock_.reset();
    inferred_.reset();
    latest_ticks_.reset();
    created_ = now;
  }
  rate_ = rate;
}

void GpuTrack::calibrate(uint64_t ticks, Nanos time, Nanos error, Nanos now) {
  if (clock_ && clock_->add(ticks, time, error)) return;
  if (clock_) count(Problem::gpu_disjoint, now);
  previous_clock_ = std::exchange(clock_, CalibratedClock(*rate_, ticks, time, error));
}

void GpuTrack::submit(const Submission& submission) {
  constexpr size_t kMostUnreported = 65536;
  if (unreported_.size() == kMostUnreported) unreported_.erase(unreported_.begin() + 1);
  unreported_.push_back(submission);
  last_submit_ = submission.time;
}

void GpuTrack::note_reported(const Submission& submission) {
  while (!unreported_.empty() && unreported_.front().number <= submission.number) unreported_.pop_front();
}

void GpuTrack::add(GpuZone zone, const TickedZone& ticks) {
  unplaced_bytes_ += sizeof(Unplaced) + zone.name.size();
  unplaced_.emplace_back(Unplaced{std::move(zone), ticks});
  place_ready_zones(ticks.given);
}

void GpuTrack::complete(Nanos time) {
  if (!declared_complete_) declared_complete_ = kStartOfTime;
  if (!unplaced_.empty() && std::holds_alternative<Nanos>(unplaced_.back())) unplaced_.pop_back();
  unplaced_.emplace_back(time);
}

void GpuTrack::report(std::optional<Problem> problem, const Submission& untimed, Nanos now) {
  if (untimed.from != kNoTrack) rows_.add_untimed(untimed.time, now);
  note_reported(untimed);
  if (problem) count(*problem, now);
}

void GpuTrack::count(Problem problem, Nanos time) {
  if (const uint32_t track = rows_.first_track(created_))
    context_.repair(problem, context_.writer.index_of(track), time);
}

void GpuTrack::note_gap() {
  place_ready_zones(kEndOfTime);
  unreported_.clear();
  if (!gap_from_) gap_from_ = std::max(complete_, created_);
}

bool GpuTrack::is_ready(const Unplaced& next, Nanos now) const {
  constexpr size_t kMostUnplacedBytes = size_t{32} << 20U;
  if (now == kEndOfTime || unplaced_bytes_ > kMostUnplacedBytes) return true;
  if (!rate_ || (clock_ ? !clock_->has_rate() : rate_->tick == 0)) return false;
  if (!clock_) return inferred_ || now - next.ticks.given > kFirstPatience;
  return now - next.ticks.given > kPatience || clock_->last_time() >= next.ticks.given;
}

void GpuTrack::place_ready_zones(Nanos now) {
  for (; !unplaced_.empty(); unplaced_.pop_front()) {
    Unplaced* next = std::get_if<Unplaced>(&unplaced_.front());
    if (next == nullptr) {
      declared_complete_ = std::max(*declared_complete_, std::get<Nanos>(unplaced_.front()));
      continue;
    }
    if (!is_ready(*next, now)) return;
    unplaced_bytes_ -= sizeof(Unplaced) + next->zone.name.size();
    place(*next);
  }
}

bool GpuTrack::is_possible(const TickedZone& ticks) const {
  constexpr double kGreatestRateError = 1.01;
  const double length = rate_->distance(0, ticks.length) * rate_->tick;
  const Nanos room = ticks.given - earliest_of(ticks, context_.writer.stream().start);
  // A coarse clock may tick just after a zone's begin.
  return length <= static_cast<double>(room) * kGreatestRateError + rate_->tick + kThreadClockError;
}

PlacedZone GpuTrack::place_by_calibration(const TickedZone& ticks) {
  const Nanos stream_start = context_.writer.stream().start;
  CalibratedClock* clock = &*clock_;
  PlacedZone place = clock->place(ticks);
  if (previous_clock_ &&
      (!lies_within_bounds(place, ticks, stream_start) || place.begin < previous_clock_->last_time())) {
    if (const PlacedZone before = previous_clock_->place(ticks); lies_within_bounds(before, ticks, stream_start)) {
      clock = &*previous_clock_;
      place = before;
    }
  }
  if (lies_within_bounds(place, ticks, stream_start)) clock->freeze(ticks);
  return place;
}

PlacedZone GpuTrack::place_by_inference(const Unplaced& next) {
  if (!inferred_) {
    // The first zones are placed with what all of them say.
    inferred_.emplace(*rate_);
    for (const auto& each : unplaced_) {
      const Unplaced* zone = std::get_if<Unplaced>(&each);
      if (zone == nullptr || rate_->distance(0, zone->ticks.length) < 0 || !is_possible(zone->ticks)) continue;
      if (InferredClock narrowed = *inferred_; narrowed.observe(zone->ticks)) inferred_ = narrowed;
    }
  }
  if (!inferred_->observe(next.ticks)) count(Problem::gpu_disjoint, next.ticks.given);
  const bool starts_batch =
      next.zone.submission.number != last_submission_ || next.ticks.given - last_given_ > kMillisecond;
  return inferred_->place(next.ticks, starts_batch);
}

void GpuTrack::fit(const TickedZone& ticks, PlacedZone& place) {
  const Nanos stream_start = context_.writer.stream().start;
  if (lies_within_bounds(place, ticks, stream_start)) return;
  const auto shifted = [&](Nanos shift) {
    const Nanos begin = std::clamp(place.begin + shift, kEarliestTime, kLatestTime);
    return PlacedZone{begin, std::min(begin + (place.end - place.begin), kLatestTime), place.error};
  };
  if (!lies_within_bounds(shifted(shift_), ticks, stream_start))
    shift_ = ticks.submitted ? *ticks.submitted - place.begin : ticks.given - place.end;
  place = shifted(shift_);
  count(Problem::gpu_moved, ticks.given);
}

void GpuTrack::leave_untimed(Problem problem, const TickedZone& ticks) {
  if (ticks.submitted) rows_.add_untimed(*ticks.submitted, ticks.given);
  count(problem, ticks.given);
}

void GpuTrack::note_wrap(const TickedZone& ticks) {
  const uint64_t mask = UINT64_MAX >> (64 - rate_->bits);
  const uint64_t end = (ticks.begin + ticks.length) & mask;
  const uint64_t latest = latest_ticks_.value_or(ticks.begin & mask);
  if (rate_->distance(latest, end) < 0) return;
  if (end < latest) count(Problem::gpu_wrapped, ticks.given);
  latest_ticks_ = end;
}

void GpuTrack::place(Unplaced& next) {
  const TickedZone& ticks = next.ticks;
  GpuZone& zone = next.zone;
  note_reported(zone.submission);
  if (!rate_ || (clock_ ? !clock_->has_rate() : rate_->tick == 0)) return leave_untimed(Problem::gpu_not_timed, ticks);
  if (rate_->distance(0, ticks.length) < 0) return leave_untimed(Problem::gpu_backwards, ticks);
  if (!is_possible(ticks)) return leave_untimed(Problem::gpu_disjoint, ticks);

  zone.place = clock_ ? place_by_calibration(ticks) : place_by_inference(next);
  fit(ticks, zone.place);
  note_wrap(ticks);
  last_submission_ = zone.submission.number;
  last_given_ = ticks.given;
  // The stated error is rounded up, so that it seldom changes.
  if (const Nanos error = zone.place.error; error == kUnknownClockError) {
    clock_error_ = error;
  } else if (clock_error_ != kUnknownClockError && error + kThreadClockError > clock_error_) {
    clock_error_ = std::min(error + error / 8 + kThreadClockError, kLatestTime);
  }

  if (const std::optional<Nanos> from = std::exchange(gap_from_, std::nullopt))
    rows_.add_untimed(*from, zone.place.begin);
  if (!declared_complete_) {
    while (!recent_.empty() && recent_.back().second >= zone.place.begin) recent_.pop_back();
    if (recent_.empty() || ticks.given - recent_.back().first > kMillisecond) {
      recent_.emplace_back(ticks.given, zone.place.begin);
    }
  }
  rows_.add(std::move(zone));
}

Nanos GpuTrack::settled_until(Nanos now) {
  if (declared_complete_) {
    const bool is_idle = unplaced_.empty() && last_submit_ != kStartOfTime && last_submit_ < *declared_complete_;
    // A zone may be placed before its submit by the clock's error.
    return std::max(is_idle ? now : std::min(*declared_complete_, now), kEarliestTime) -
           std::clamp<Nanos>(clock_error_, 0, kMillisecond);
  }
  // Zones are placed in the order in which they were given.
  const Nanos placed_until = unplaced_.empty() ? now : std::get<Unplaced>(unplaced_.front()).ticks.given;
  while (!recent_.empty() && recent_.front().first < placed_until - kPatience) recent_.pop_front();
  return std::min(placed_until - kPatience, recent_.empty() ? kEndOfTime : recent_.front().second);
}

Nanos GpuTrack::catch_up(Nanos now) {
  place_ready_zones(now);
  Nanos until = settled_until(now);
  if (gap_from_) until = std::min(until, *gap_from_);
  rows_.write_until(until);
  if (!unreported_.empty()) until = std::min(until, unreported_.front().time);
  complete_ = std::max(complete_, until);
  if (const uint32_t track = complete_ >= created_ || !rows_.empty() ? rows_.first_track(created_) : 0) {
    context_.writer.set_clock_error(track, clock_error_);
    context_.writer.note_complete(track, complete_);
  }
  return complete_;
}

void GpuTrack::end(Nanos now) {
  place_ready_zones(kEndOfTime);
  if (gap_from_) rows_.add_untimed(*gap_from_, now);
  if (!unreported_.empty()) rows_.add_untimed(unreported_.front().time, now);
  rows_.write_until(kEndOfTime);
  if (const uint32_t track = rows_.first_track(created_)) {
    context_.writer.set_clock_error(track, clock_error_);
    context_.writer.note_complete(track, kEndOfTime);
  }
}

}  // namespace kymo::derive
