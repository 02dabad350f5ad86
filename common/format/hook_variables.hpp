// The environment variables by which a launcher configures the preloaded libraries. Each value is a whole number.
#pragma once

namespace kymo::hooks {

constexpr const char* kLockThresholdVariable = "KYMO_LOCK_THRESHOLD_NS";
constexpr const char* kMemorySampleVariable = "KYMO_MEMORY_SAMPLE";

}  // namespace kymo::hooks
