// The environment variables by which a launcher configures the preloaded libraries. Each value is a whole number.
#pragma once

namespace kymo::hooks {

constexpr const char* kLockThresholdVariable = "KYMO_LOCK_THRESHOLD_NS";
constexpr const char* kMemorySampleVariable = "KYMO_MEMORY_SAMPLE";

// How the Vulkan loader is told of Kymo's layer. The manifest's folder lies beside the libraries.
constexpr const char* kLayerName = "VK_LAYER_KYMO_profiler";
constexpr const char* kLayerFolder = "kymo-vulkan";
constexpr const char* kLayersVariable = "VK_INSTANCE_LAYERS";
constexpr const char* kLayerPathVariable = "VK_LAYER_PATH";
constexpr const char* kAddedLayerPathVariable = "VK_ADD_LAYER_PATH";

}  // namespace kymo::hooks
