#include "server/clock.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>

#include "common/rendezvous.hpp"

namespace kymo::server {
namespace {

bool cycle_counter_is_trustworthy() {
#if defined(__x86_64__)
  char buffer[64];
  const std::string_view source =
      read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", buffer, sizeof buffer);
  if (source.starts_with("tsc")) return true;
  // The kernel falls back to these slow timers when it has caught the counter misbehaving.
  if (source.starts_with("hpet") || source.starts_with("acpi_pm")) return false;
  constexpr unsigned kPowerLeaf = 0x80000007;
  constexpr unsigned kInvariantCounter = 1U << 8U;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid(kPowerLeaf, &unused, &unused, &unused, &features) != 0 && (features & kInvariantCounter) != 0;
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

uint64_t distance(Ticks from, Ticks to) {
  return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

ClockSegment flat(Ticks ticks, Nanos time) {
  return {static_cast<uint64_t>(ticks), 1, time, 0};
}

}  // namespace

ClockSegment ClockSegment::between(ClockKnot from, ClockKnot to, Ticks ticks) {
  const uint64_t length = distance(from.ticks, to.ticks);
  if (distance(from.ticks, ticks) >= length || to.time < from.time) return flat(ticks, from.time);
  const auto rise = static_cast<__uint128_t>(static_cast<uint64_t>(to.time) - static_cast<uint64_t>(from.time));
  const auto slope = static_cast<uint64_t>((rise << kSlopeBits) / length);
  const uint64_t piece = std::clamp<uint64_t>(INT64_MAX / (slope | 1U), 1, uint64_t{1} << 31U);
  const uint64_t skipped = distance(from.ticks, ticks) / piece * piece;
  return {static_cast<uint64_t>(from.ticks) + skipped, std::min(piece, length - skipped),
          from.time + static_cast<Nanos>(rise * skipped / length), slope};
}

ClockState& ClockState::start(bool force_system_clock) {
  is_cycle_counter = !force_system_clock && cycle_counter_is_trustworthy() ? 1 : 0;
  first_knot = knots[0] = Clock(*this).measure();
  knot_count = 1;
  return *this;
}

ClockKnot Clock::measure() const {
  if (!cycle_counter_) {
    const Nanos time = now();
    return {static_cast<Ticks>(time), time};
  }
  // The tightest of a few tries is one that nothing interrupted.
  ClockKnot best{};
  uint64_t best_width = UINT64_MAX;
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Ticks before = read();
    const Nanos time = now();
    const uint64_t width = distance(before, read());
    if (width < best_width) {
      best_width = width;
      best = {Ticks{static_cast<uint64_t>(before) + width / 2}, time};
    }
  }
  return best;
}

void Clock::add_knot() {
  const ClockKnot first = state_.first_knot;
  const ClockKnot last = knot(state_.knot_count - 1);
  const ClockKnot measured = measure();
  if (measured.ticks < last.ticks || measured.ticks <= first.ticks || measured.time <= first.time) return;

  const Nanos elapsed = measured.time - first.time;
  const Nanos lead = std::min(elapsed, kSecond);
  const __uint128_t lead_ticks = static_cast<__uint128_t>(distance(first.ticks, measured.ticks)) *
                                 static_cast<uint64_t>(lead) / static_cast<uint64_t>(elapsed);
  state_.knots[state_.knot_count % kClockKnots] = {
      Ticks{static_cast<uint64_t>(measured.ticks) + std::max<uint64_t>(static_cast<uint64_t>(lead_ticks), 1)},
      std::max(measured.time + lead, last.time)};
  keep_store_order();
  ++state_.knot_count;
}

ClockSegment Clock::segment(Ticks ticks) {
  const Lock lock(mutex_);
  if (ticks < state_.first_knot.ticks) return flat(ticks, start());
  if (ticks >= knot(state_.knot_count - 1).ticks) add_knot();

  uint64_t index = state_.knot_count - 1;
  if (ticks >= knot(index).ticks) return flat(ticks, knot(index).time);
  const uint64_t oldest = state_.knot_count - std::min<uint64_t>(state_.knot_count, kClockKnots);
  while (index > oldest && ticks < knot(index - 1).ticks) --index;
  return ClockSegment::between(index > oldest ? knot(index - 1) : state_.first_knot, knot(index), ticks);
}

}  // namespace kymo::server
