// The server's clock: it reads the cycle counter and the system's clocks, and keeps the map from one to the other.
#pragma once

#include "server/platform/mutex.hpp"
#include "server/record/arena.hpp"
#include "server/record/clock/tick_map.hpp"

namespace kymo::server {

/// Any thread may call anything here.
class Clock {
 public:
  explicit Clock(ClockState& state) : state_(state), map_(state), cycle_counter_(state.is_cycle_counter != 0) {}

  /// When false, ticks are nanoseconds from the system, and the inline path must not be used.
  [[nodiscard]] bool uses_cycle_counter() const { return cycle_counter_; }

  [[nodiscard]] Ticks read() const { return Ticks{cycle_counter_ ? kymo_ticks_() : static_cast<uint64_t>(now())}; }
  [[nodiscard]] Nanos start() const { return state_.start_time; }

  /// Reads the cycle counter and the system's clocks together.
  [[nodiscard]] ClockReading measure() const;

  /// Carries the map on to the present. Call it before encoding. After a discontinuity it measures the counter's rate
  /// for about half a millisecond, and goes through `events`, with no lock held.
  void update(WaitingEvents events, bool has_just_resumed = false);

  /// The segment for ticks that were read in the past, by a thread whose event before them was at `not_before`.
  ClockSegment segment(Ticks ticks, Nanos not_before);
  Nanos time_of(Ticks ticks, Nanos not_before) { return segment(ticks, not_before).time_of(ticks); }

  /// Every lane's events from before `time` have been encoded, so ticks that are met from now on are later.
  void note_encoded_until(Nanos time);
  /// Whether events from before a discontinuity may still wait. They should be encoded before their ticks come again.
  bool has_events_before_discontinuity();

  /// The next suspend, or change in the counter, for a reader that keeps its position in `next`.
  std::optional<ClockChange> change(uint64_t& next);

 private:
  [[nodiscard]] TickRate measure_rate(const ClockReading& from) const;
  void map_discontinuity(const ClockReading& last, const ClockReading& reading, WaitingEvents events,
                         bool has_just_resumed);

  ClockState& state_;
  TickMap map_;
  bool cycle_counter_;
  Mutex mutex_;
};

}  // namespace kymo::server
