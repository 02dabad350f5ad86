#include "common/format/clock_change.hpp"

#include <cinttypes>
#include <cstdio>
#include <utility>

namespace kymo {

ClockChange::Title ClockChange::title() const {
  if (kind == Kind::counter_jump) return {"The cycle counter jumped"};
  if (kind == Kind::counter_rate) return {"The cycle counter changed its rate"};
  const auto rounded_to = [&](Nanos unit) { return (suspended + unit / 2) / unit; };
  const int64_t milliseconds = rounded_to(kMillisecond);
  const int64_t tenths = rounded_to(kSecond / 10);
  const int64_t seconds = rounded_to(kSecond);
  const int64_t minutes = rounded_to(60 * kSecond);
  Title text{};
  if (milliseconds < 1000) {
    std::snprintf(text.data(), text.size(), "Suspended for %" PRId64 " ms", milliseconds);
  } else if (tenths < 600) {
    std::snprintf(text.data(), text.size(), "Suspended for %" PRId64 ".%" PRId64 " s", tenths / 10, tenths % 10);
  } else if (seconds < 3600) {
    std::snprintf(text.data(), text.size(), "Suspended for %" PRId64 " min %" PRId64 " s", seconds / 60, seconds % 60);
  } else {
    std::snprintf(text.data(), text.size(), "Suspended for %" PRId64 " h %" PRId64 " min", minutes / 60, minutes % 60);
  }
  return text;
}

std::optional<ClockChange> SuspendDetector::check() {
  // In this order, so that a suspend during this call lies within the times that the next call gives.
  const Nanos earliest = std::exchange(checked_at_, now());
  const Nanos before = std::exchange(suspended_, time_suspended());
  if (suspended_ - before < kShortestSuspend) return std::nullopt;
  return ClockChange{ClockChange::Kind::suspend, earliest, now(), suspended_ - before};
}

}  // namespace kymo
