// Turns the timestamps of a GPU's work into zones. Vulkan and OpenGL both use this.
#pragma once

#include <kymo/kymo.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace kymo::gpu {

/// As the index of a timestamp: none could be taken.
constexpr uint32_t kNoStamp = UINT32_MAX;
/// As the value of a timestamp: it did not arrive.
constexpr uint64_t kMissingTicks = 0;

constexpr int64_t kCalibrationInterval = 100'000'000;

/// A zone between two of its work's timestamps.
struct StampedZone {
  kymo_site* site = nullptr;
  std::string_view name;  // empty for the site's
  uint32_t level = 1;
  uint32_t begin = kNoStamp;
  uint32_t end = kNoStamp;
};

/// A text as the API takes it, with a `size` that may be KYMO_C_STRING.
inline std::string_view name_of(const char* text, size_t size) {
  constexpr size_t kLongest = 16384;
  if (text == nullptr) return {};
  return {text, size == KYMO_C_STRING ? strnlen(text, kLongest) : std::min(size, kLongest)};
}

/// Gives the zones, which are in the order of their begins, to the track. `ticks` are in the order in which the GPU
/// passed them, and one that goes back is raised to the one before it. A zone that lacks a timestamp is left out, and
/// counted as `fault`. If that is an outermost zone, the submission's time is unknown.
void report_zones(kymo_track& track, uint64_t submission, std::span<const StampedZone> zones, std::span<uint64_t> ticks,
                  uint32_t fault);

}  // namespace kymo::gpu
