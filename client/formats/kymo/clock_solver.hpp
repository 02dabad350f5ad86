// Lines clocks up by the messages between them, none of which can have arrived before it was sent.
//
// Each message bounds the difference of two clocks' offsets, so the shortest paths between the clocks give the range
// in which each offset can lie. Where constant offsets do not fit, the clocks also get rates.
#pragma once

#include <span>
#include <vector>

#include "client/capture/model/tracks.hpp"
#include "client/formats/kymo/clock_move.hpp"

namespace kymo::formats {

/// A message between two clocks. Each time is on its own clock.
struct Passage {
  uint32_t from = 0;
  uint32_t to = 0;
  Nanos sent = 0;
  Nanos arrived = 0;
};

enum class ClockFreedom : uint8_t {
  fixed,
  least,   // it moves only as far as it must
  middle,  // to the middle of its range, if messages bound that on both sides; otherwise like `least`
};

struct SolvedClock {
  ClockMove move;
  /// How far it can be moved against the fixed clocks before a message runs backwards, if that is limited both ways.
  Nanos error = kUnknownClockError;
};

struct ClockSolution {
  std::vector<SolvedClock> clocks;
  /// If false, no offsets and rates fit all messages. The clocks are then placed so that the worst message runs
  /// backwards as little as possible, or are left alone if that would be over a second.
  bool fits = true;
};

/// At least one clock must be fixed.
ClockSolution solve_clocks(std::span<const ClockFreedom> freedoms, std::span<const Passage> passages);

}  // namespace kymo::formats
