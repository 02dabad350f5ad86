// What a launcher tells the preloaded libraries. Each is a whole number.
#pragma once

namespace kymo::hooks {

constexpr const char* kLockThresholdVariable = "KYMO_LOCK_THRESHOLD_NS";
constexpr const char* kMemorySampleVariable = "KYMO_MEMORY_SAMPLE";

}  // namespace kymo::hooks
