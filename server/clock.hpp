#pragma once

#include "server/arena.hpp"
#include "server/system.hpp"

namespace kymo::server {

/// A stretch of ticks over which time is a straight line. It is under 2^31 ns long, so one 64-bit product maps a tick.
struct ClockSegment {
  uint64_t first_tick = 0;
  uint64_t length = 0;
  Nanos first_time = 0;
  uint64_t slope = 0;  // nanoseconds a tick, with kSlopeBits of fraction

  static constexpr unsigned kSlopeBits = 32;

  /// The piece of the line between two knots that has `ticks` in it.
  static ClockSegment between(ClockKnot from, ClockKnot to, Ticks ticks);

  [[nodiscard]] bool contains(Ticks ticks) const { return static_cast<uint64_t>(ticks) - first_tick < length; }

  [[nodiscard]] Nanos time_of(Ticks ticks) const {
    return first_time + static_cast<Nanos>((static_cast<uint64_t>(ticks) - first_tick) * slope >> kSlopeBits);
  }
};

/// Maps ticks to time, the same way for every thread, with no calibration pause and no drift.
///
/// The map is a line through knots. When ticks pass the last knot, both clocks are read, and a new knot is put a
/// little ahead of that reading: no further than the time that the rate has been measured over, and at most a second.
/// So the error stays within a few times that of one reading, and what has been mapped never changes.
class Clock {
 public:
  explicit Clock(ClockState& state) : state_(state), cycle_counter_(state.is_cycle_counter != 0) {}

  /// When false, ticks are nanoseconds from the system, and the inline path must not be used.
  [[nodiscard]] bool uses_cycle_counter() const { return cycle_counter_; }

  [[nodiscard]] Ticks read() const { return Ticks{cycle_counter_ ? kymo_ticks_() : static_cast<uint64_t>(now())}; }
  [[nodiscard]] Nanos start() const { return state_.first_knot.time; }

  /// The segment for ticks that were read in the past. Ticks outside all segments get a flat one at the nearest end.
  ClockSegment segment(Ticks ticks);

  /// Both clocks, now.
  [[nodiscard]] ClockKnot measure() const;

  Nanos time_of(Ticks ticks) { return segment(ticks).time_of(ticks); }

 private:
  void add_knot();
  [[nodiscard]] ClockKnot knot(uint64_t index) const { return state_.knots[index % kClockKnots]; }

  ClockState& state_;
  bool cycle_counter_;
  Mutex mutex_;
};

}  // namespace kymo::server
