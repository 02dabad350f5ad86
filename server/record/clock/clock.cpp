#include "server/record/clock/clock.hpp"

#include <algorithm>
#include <cstdlib>

#include "server/platform/cycle_counter.hpp"

namespace kymo::server {
namespace {

/// The counter and the clock, from the tightest of a few tries, which is one that nothing interrupted.
ClockReading read_counter_and_clock() {
  constexpr int kTries = 4;
  constexpr Nanos kLeastError = 50;  // some counters step no finer
  ClockReading best{.error = kEndOfTime};
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const Nanos before = now();
    const Ticks ticks{kymo_ticks_()};
    const Nanos half = (now() - before) / 2;
    if (std::abs(half) < best.error) best = {ticks, before + half, std::abs(half)};
  }
  best.error = std::min(best.error + kLeastError, kSecond);
  return best;
}

ClockReading read_clock_as_counter() {
  const Nanos time = now();
  return {static_cast<Ticks>(time), time};
}

}  // namespace

ClockState& ClockState::start(bool force_system_clock) {
  follow_time_namespace();  // a forked child may be in another
  is_cycle_counter = !force_system_clock && cycle_counter_is_trustworthy() ? 1 : 0;
  TickMap(*this).start(Clock(*this).measure());
  return *this;
}

ClockReading Clock::measure() const {
  constexpr int kMostTries = 3;
  for (int tries = 1;; ++tries) {
    const Nanos suspended = time_suspended();
    ClockReading reading = cycle_counter_ ? read_counter_and_clock() : read_clock_as_counter();
    reading.suspended = time_suspended();
    if (reading.suspended - suspended < kShortestSuspend || tries == kMostTries) return reading;
  }
}

TickRate Clock::measure_rate(const ClockReading& from) const {
  constexpr int64_t kPrecision = 2500;
  constexpr Nanos kShortestTime = 500 * kMicrosecond;
  constexpr Nanos kLongestTime = 10 * kMillisecond;
  constexpr int kMostReadings = 100'000;  // in case the clock stands still
  TickRate rate;
  for (int readings = 0; readings < kMostReadings; ++readings) {
    const ClockReading to = measure();
    if (to.follows_suspend(from)) return {};
    rate = TickRate::between(from, to);
    if (rate.time < 0 || rate.time >= std::clamp(rate.error * kPrecision, kShortestTime, kLongestTime)) break;
  }
  return rate;
}

void Clock::update(WaitingEvents events, bool has_just_resumed) {
  ClockReading last;
  ClockReading reading;
  {
    const Lock lock(mutex_);
    last = map_.head().last;
    reading = measure();
    if (map_.extend(reading)) return;
  }
  map_discontinuity(last, reading, events, has_just_resumed);
}

/// It is a function of its own so that its large frame is seldom on the stack of a program's thread.
[[gnu::noinline]] void Clock::map_discontinuity(const ClockReading& last, const ClockReading& reading,
                                                WaitingEvents events, bool has_just_resumed) {
  const TickRate rate = measure_rate(reading);
  Discontinuity discontinuity;
  {
    const Lock lock(mutex_);
    discontinuity = map_.discontinuity(reading, rate);
  }
  discontinuity.is_recent = has_just_resumed;
  const GapMapping gap_mapping(discontinuity, events);
  const Lock lock(mutex_);
  // Another thread may have been quicker.
  if (map_.head().last == last) map_.restart(discontinuity, gap_mapping);
}

ClockSegment Clock::segment(Ticks ticks, Nanos not_before) {
  const auto find = [&] { return map_.find(ticks, std::max(not_before, state_.encoded_until)); };
  {
    const Lock lock(mutex_);
    if (const std::optional<ClockSegment> found = find()) return *found;
  }
  // The caller has a lane's lock, so other lanes cannot be looked at. But it has called `update` only just before.
  const auto no_events = [](VisitTicks /*unused*/) {};
  for (int attempt = 0; attempt < 2; ++attempt) {  // the first may end at another thread's earlier reading
    update(no_events);
    const Lock lock(mutex_);
    if (const std::optional<ClockSegment> found = find()) return *found;
    // The thread was held up between reading the counter and publishing its event.
    if (const std::optional<ClockSegment> found = map_.find(ticks, not_before)) return *found;
  }
  const Lock lock(mutex_);
  return map_.guess(ticks, not_before);
}

void Clock::note_encoded_until(Nanos time) {
  const Lock lock(mutex_);
  state_.encoded_until = time;
}

bool Clock::has_events_before_discontinuity() {
  const Lock lock(mutex_);
  return state_.encoded_until < map_.head().restarted_at;
}

std::optional<ClockChange> Clock::change(uint64_t& next) {
  const Lock lock(mutex_);
  return map_.change(next);
}

}  // namespace kymo::server
