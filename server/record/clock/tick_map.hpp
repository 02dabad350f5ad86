// The map from ticks of the cycle counter to time. It reads no clock itself, and takes no lock.
//
// The map is a list of straight pieces, in order of time, and reaches only as far as the last reading of the clocks.
// What has been mapped never changes, so it is the same for every thread. Times are on the machine's
// CLOCK_MONOTONIC_RAW, so they do not drift, and processes line up whatever their time namespace.
//
// While the counter is steady, the newest piece aims at a point a little ahead of a reading: no further than the time
// that the rate has been measured over, and at most a second. So no calibration is needed, the error stays within a few
// times that of one reading, and most readings only confirm more of that piece.
//
// A reading that is off the line shows a discontinuity, which a GapMapping (discontinuity.hpp) covers. After a reset of
// the counter the same ticks can lie in two pieces. A look-up therefore says how early its event can be.
#pragma once

#include <optional>

#include "server/record/clock/discontinuity.hpp"
#include "server/record/clock/state.hpp"

namespace kymo::server {

/// A stretch of ticks over which time is a straight line. It is under 2^31 ns long, so one 64-bit product maps a tick.
struct ClockSegment {
  uint64_t first_tick = 0;
  uint64_t length = 0;
  Nanos first_time = 0;
  uint64_t slope = 0;  // nanoseconds a tick, with kSlopeBits of fraction

  static constexpr unsigned kSlopeBits = 32;

  /// The part of `piece` that has `ticks` in it. The piece must contain them.
  static ClockSegment of(const ClockPiece& piece, Ticks ticks);

  [[nodiscard]] bool contains(Ticks ticks) const { return static_cast<uint64_t>(ticks) - first_tick < length; }

  [[nodiscard]] Nanos time_of(Ticks ticks) const {
    return first_time + static_cast<Nanos>((static_cast<uint64_t>(ticks) - first_tick) * slope >> kSlopeBits);
  }
};

class TickMap {
 public:
  /// Events may be this far out of order, since cores and readings disagree a little.
  static constexpr Nanos kDisorder = kMillisecond;

  explicit TickMap(ClockState& state) : state_(state) {}

  /// Starts the map at its first reading. The state must be all zeros.
  void start(const ClockReading& first);
  /// Whether a state that another process has written is safe to use.
  [[nodiscard]] bool is_sound() const;

  /// Carries the map on to a new reading. Returns false, and changes nothing, if the counter may not have been steady.
  bool extend(const ClockReading& reading);
  /// What is known of the discontinuity before a reading that `extend` has refused, given the counter's present rate.
  [[nodiscard]] Discontinuity discontinuity(const ClockReading& reading, const TickRate& present) const;
  /// Extends the map across a discontinuity, with the pieces of its GapMapping.
  void restart(const Discontinuity& discontinuity, const GapMapping& gap_mapping);

  /// The earliest segment that puts `ticks` no earlier than `not_before`, less kDisorder.
  [[nodiscard]] std::optional<ClockSegment> find(Ticks ticks, Nanos not_before) const;
  /// Estimates a segment for ticks that no piece contains. Lengths are right within this segment, but it may start too
  /// early.
  [[nodiscard]] ClockSegment guess(Ticks ticks, Nanos not_before) const;

  [[nodiscard]] const ClockState::Head& head() const { return state_.heads[state_.version % 2]; }
  /// The first change from the `next` on that is still kept. `next` is moved past it.
  std::optional<ClockChange> change(uint64_t& next) const;

 private:
  using Head = ClockState::Head;

  void aim_beyond(Head& head, const ClockReading& reading);
  void add_piece(Head& head, const ClockPiece& piece);
  void add_change(Head& head, const ClockChange& change);
  void publish(const Head& head);

  ClockState& state_;
};

}  // namespace kymo::server
