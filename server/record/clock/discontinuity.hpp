// Maps the ticks between two readings of the clocks that do not lie on one line.
//
// The cycle counter may have run on while the machine was suspended, been reset, or changed its rate. Ticks from before
// that moment are mapped forward from the first reading, and ticks from after it backward from the second. The moment
// itself was not observed, and an idle server's readings can be hours apart. But the events that wait in the lanes show
// it: no thread records while the counter runs ahead, and a thread's ticks step back where the counter did.
#pragma once

#include <span>

#include "common/base/plain.hpp"
#include "server/record/clock/state.hpp"

namespace kymo::server {

/// The counter and the clock can seem to differ by this much without a cause.
constexpr Nanos kClockNoise = 20 * kMicrosecond;

struct Discontinuity {
  ClockReading from;
  ClockReading to;
  TickRate rate_before;
  TickRate rate_after;
  bool has_new_rate = false;
  bool is_recent = false;  // the kernel has just announced a resume
};

/// Takes the ticks of a lane's previous event, and those of its next. For a lane's first event the two are the same.
using VisitTicks = Callback<Ticks, Ticks>;
/// Goes through the events of all lanes that have not been encoded.
using WaitingEvents = Callback<VisitTicks>;

/// The pieces of the map from one reading to the other, in order of time, and what there is to tell the user.
class GapMapping {
 public:
  static constexpr size_t kMostChanges = 16;
  static constexpr size_t kMostPieces = 2 * kMostChanges + 1;

  GapMapping(const Discontinuity& discontinuity, WaitingEvents events);

  [[nodiscard]] std::span<const ClockPiece> pieces() const { return {pieces_.data(), piece_count_}; }
  [[nodiscard]] std::span<const ClockChange> changes() const { return {changes_.data(), change_count_}; }

 private:
  /// Two events with no other between them.
  struct Gap {
    Ticks first{};
    Ticks last{};

    [[nodiscard]] int64_t ticks() const { return ticks_between(first, last); }
  };

  void bend(int64_t ticks_to_corner);
  void cut_out_ticks(WaitingEvents events);
  void visit_gaps(WaitingEvents events, Callback<Gap> visit) const;
  void cut_at(const Gap& gap);
  void cut_at_several(std::span<Gap> widest);
  void step_back(WaitingEvents events);
  void go_straight();

  /// The time of ticks from before the discontinuity, and of ticks from after it.
  [[nodiscard]] Nanos time_before(Ticks ticks) const;
  [[nodiscard]] Nanos time_after(Ticks ticks) const;
  /// The inverses of `time_before` and `time_after`.
  [[nodiscard]] Ticks ticks_before_at(Nanos time) const;
  [[nodiscard]] Ticks ticks_after_at(Nanos time) const;
  /// How far the counter has run ahead of the clock, if the discontinuity was at these ticks.
  [[nodiscard]] Nanos excess_at(Ticks ticks) const { return time_before(ticks) - time_after(ticks); }
  [[nodiscard]] Nanos within_window(Nanos time) const;

  void add_piece(Ticks first_tick, Nanos first_time, Ticks end_tick, Nanos end_time);
  /// The change is `part` of the `whole` discontinuity.
  void add_change(Nanos earliest, Nanos latest, int64_t part = 1, int64_t whole = 1);

  Discontinuity known_;
  int64_t ticks_;  // from one reading to the other
  Nanos noise_;
  std::array<ClockPiece, kMostPieces> pieces_{};
  std::array<ClockChange, kMostChanges> changes_{};
  size_t piece_count_ = 0;
  size_t change_count_ = 0;
};

}  // namespace kymo::server
