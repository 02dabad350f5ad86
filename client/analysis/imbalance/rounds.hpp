// Divides the peers' calls of one zone into rounds, and adds up what each round's slowest peer cost the others.
//
// A round ends after the peers' nth calls if no peer begins its next call until all have ended those, as when a barrier
// follows. Totals alone would hide a job in which another peer is slow in each round.
#pragma once

#include <span>
#include <vector>

#include "client/analysis/range.hpp"

namespace kymo::analysis {

struct Loss {
  int64_t lost = 0;
  std::vector<int64_t> caused;  // by peer: the loss of the rounds in which it was slowest
  int64_t worst = 0;            // the greatest loss of a round
  Range worst_round;

  /// Takes each peer's time in one round. In work, all lose what they lack to the greatest time, and its peer is the
  /// slowest. In a wait, all lose what they have above the least time, whose peer came last.
  void add(std::span<const int64_t> times, bool is_wait, Range round = {});
};

struct Rounds {
  uint64_t count = 0;
  Loss as_work;
  Loss as_wait;
  /// Whether the peers spend most of the zone until the last of them enters it, and then leave it together.
  bool acts_as_wait = false;
};

/// `calls` has each peer's calls in the order of their begins. `slack` is how far the peers' clocks may disagree.
Rounds rounds_of(const std::vector<std::vector<Range>>& calls, Nanos slack);

}  // namespace kymo::analysis
