// The clock's part of the arena: all that is needed to turn the ticks of the cycle counter into times.
//
// It is plain data, so that a launcher can go on from it when the process has died. tick_map.hpp has the rules.
#pragma once

#include <array>

#include "common/base/time.hpp"
#include "common/format/clock_change.hpp"

namespace kymo::server {

/// The signed distance between two readings of the counter, which may wrap.
constexpr int64_t ticks_between(Ticks from, Ticks to) {
  return static_cast<int64_t>(static_cast<uint64_t>(to) - static_cast<uint64_t>(from));
}

constexpr Ticks ticks_after(Ticks from, int64_t count) {
  return Ticks{static_cast<uint64_t>(from) + static_cast<uint64_t>(count)};
}

/// `value * numerator / denominator`, or 0 without a denominator. It saturates so low that sums cannot overflow.
int64_t scale(int64_t value, int64_t numerator, int64_t denominator);

/// The cycle counter and the system's clocks, read together.
struct ClockReading {
  Ticks ticks{};
  Nanos time = 0;
  Nanos error = 0;      // how far `time` may be from the moment of `ticks`
  Nanos suspended = 0;  // see time_suspended()

  [[nodiscard]] bool follows_suspend(const ClockReading& earlier) const {
    return suspended - earlier.suspended >= kShortestSuspend;
  }
  bool operator==(const ClockReading&) const = default;
};

/// The counter made `ticks` in `time`, give or take `error`.
struct TickRate {
  int64_t ticks = 0;
  Nanos time = 0;
  Nanos error = 0;

  static TickRate between(const ClockReading& from, const ClockReading& to);

  /// Whether it was measured for long enough to be of use.
  [[nodiscard]] bool is_known() const;
  [[nodiscard]] bool is_more_precise_than(const TickRate& other) const;
  [[nodiscard]] bool agrees_with(const TickRate& other) const;

  [[nodiscard]] Nanos time_for(int64_t count) const;
  [[nodiscard]] int64_t ticks_for(Nanos length) const;
  [[nodiscard]] Nanos error_over(Nanos length) const;
};

/// A straight piece of the map from ticks to time.
struct ClockPiece {
  Ticks first_tick{};
  Nanos first_time = 0;
  int64_t ticks = 0;
  Nanos duration = 0;  // of those ticks
  int64_t used = 0;    // the piece holds for only this many of those ticks

  static ClockPiece between(Ticks first_tick, Nanos first_time, Ticks end_tick, Nanos end_time);

  [[nodiscard]] Ticks end_tick() const { return ticks_after(first_tick, used); }
  [[nodiscard]] bool contains(Ticks tick) const {
    return ticks_between(first_tick, tick) >= 0 && ticks_between(first_tick, tick) < used;
  }
  /// The time at the end of the ticks that are used.
  [[nodiscard]] Nanos end_time() const;
};

struct ClockState {
  static constexpr uint32_t kPieces = 1024;
  static constexpr uint32_t kChanges = 256;

  /// All that changes in place.
  struct Head {
    ClockReading last;      // the map holds up to here
    ClockReading baseline;  // the counter has been steady since then
    TickRate rate;
    ClockPiece newest;
    ClockPiece oldest;  // stands for the pieces that have left `pieces`
    uint64_t piece_count = 0;
    uint64_t change_count = 0;
    Nanos restarted_at = 0;  // when the last discontinuity was noticed
  };

  uint32_t is_cycle_counter;
  Nanos start_time;
  Nanos encoded_until;  // every lane's events from before this time have been encoded

  // The process may be killed between any two stores. So a new head is written beside the present one, and takes over
  // when `version` is raised.
  uint64_t version;
  std::array<Head, 2> heads;  // by the lowest bit of the version

  // Two rings.
  std::array<ClockPiece, kPieces> pieces;
  std::array<ClockChange, kChanges> changes;

  /// Chooses the clock, and takes the first reading.
  ClockState& start(bool force_system_clock);
};

}  // namespace kymo::server
