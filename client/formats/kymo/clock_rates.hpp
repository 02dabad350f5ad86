// Estimates how fast clocks run against each other, from the messages between them.
#pragma once

#include "client/formats/kymo/clock_solver.hpp"

namespace kymo::formats {

enum class RateEvidence : uint8_t {
  clear,  // only many messages both ways, which a rate fits much better than none
  any,
};

/// For each clock, a move with a drift and no shift. The clock `fixed` keeps its rate, as do those without evidence.
std::vector<ClockMove> estimate_rates(size_t clocks, uint32_t fixed, std::span<const Passage> passages,
                                      RateEvidence evidence);

}  // namespace kymo::formats
