#include "server/gpu/timestamps.hpp"

namespace kymo::gpu {
namespace {

/// Returns whether any went back.
bool put_in_order(std::span<uint64_t> ticks, uint32_t bits) {
  const unsigned unused = 64 - std::clamp(bits, 1U, 64U);
  bool has_gone_back = false;
  uint64_t latest = kMissingTicks;
  for (uint64_t& each : ticks) {
    if (each == kMissingTicks) continue;
    if (latest != kMissingTicks && static_cast<int64_t>((each - latest) << unused) < 0) {
      each = latest;
      has_gone_back = true;
    }
    latest = each;
  }
  return has_gone_back;
}

}  // namespace

void report_zones(kymo_track& track, uint64_t submission, std::span<const StampedZone> zones, std::span<uint64_t> ticks,
                  uint32_t fault) {
  if (put_in_order(ticks, track.bits)) kymo_track_fault(&track, KYMO_FAULT_BACKWARDS, 0);
  const auto ticks_at = [&](uint32_t stamp) { return stamp < ticks.size() ? ticks[stamp] : kMissingTicks; };
  bool lacks_outermost = false;
  bool lacks_any = false;
  for (const StampedZone& zone : zones) {
    const uint64_t begin = ticks_at(zone.begin);
    const uint64_t end = ticks_at(zone.end);
    if (begin != kMissingTicks && end != kMissingTicks) {
      kymo_track_zone(&track, zone.site, begin, end, submission, zone.level, zone.name.data(), zone.name.size());
    } else {
      lacks_any = true;
      lacks_outermost |= zone.level == 1;
    }
  }
  if (lacks_any) kymo_track_fault(&track, fault, lacks_outermost ? submission : 0);
}

}  // namespace kymo::gpu
