#include "server/record/clock/state.hpp"

#include <algorithm>
#include <cstdlib>

namespace kymo::server {

int64_t scale(int64_t value, int64_t numerator, int64_t denominator) {
  constexpr __int128_t kLimit = __int128_t{1} << 59U;
  if (denominator == 0) return 0;
  return static_cast<int64_t>(std::clamp(__int128_t{value} * numerator / denominator, -kLimit, kLimit));
}

TickRate TickRate::between(const ClockReading& from, const ClockReading& to) {
  return {ticks_between(from.ticks, to.ticks), to.time - from.time, from.error + to.error};
}

bool TickRate::is_known() const {
  constexpr Nanos kShortestTime = 50 * kMicrosecond;
  constexpr int64_t kLeastPrecision = 50;
  return ticks > 0 && time >= kShortestTime && error <= time / kLeastPrecision;
}

bool TickRate::is_more_precise_than(const TickRate& other) const {
  return __int128_t{error} * other.time <= __int128_t{other.error} * time;
}

bool TickRate::agrees_with(const TickRate& other) const {
  return std::abs(other.time_for(ticks) - time) <= 2 * (error + other.error_over(time));
}

Nanos TickRate::time_for(int64_t count) const {
  return scale(count, time, ticks);
}

int64_t TickRate::ticks_for(Nanos length) const {
  return scale(length, ticks, time);
}

Nanos TickRate::error_over(Nanos length) const {
  return scale(length, error, time);
}

ClockPiece ClockPiece::between(Ticks first_tick, Nanos first_time, Ticks end_tick, Nanos end_time) {
  const int64_t count = std::max<int64_t>(ticks_between(first_tick, end_tick), 0);
  return {first_tick, first_time, count, std::max<Nanos>(end_time - first_time, 0), count};
}

Nanos ClockPiece::end_time() const {
  return first_time + (used == ticks ? duration : scale(used, duration, ticks));
}

}  // namespace kymo::server
