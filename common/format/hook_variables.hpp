// The environment variables by which a launcher configures the preloaded libraries. Each value is a whole number.
#pragma once

namespace kymo::hooks {

constexpr const char* kLockThresholdVariable = "KYMO_LOCK_THRESHOLD_NS";
constexpr const char* kMemorySampleVariable = "KYMO_MEMORY_SAMPLE";
constexpr const char* kFrameImagesVariable = "KYMO_FRAME_IMAGES";
/// The entry of the environment that --frame-images adds.
constexpr const char* kWithFrameImages = "KYMO_FRAME_IMAGES=1";

// How the Vulkan loader is told of Kymo's layer. The folder lies beside the libraries. With --gpu it is one more folder
// of settings, which makes the layer implicit: of a layer that a variable names, the loader would warn the program.
constexpr const char* kLayerName = "VK_LAYER_KYMO_profiler";
constexpr const char* kLayerFolder = "kymo-vulkan";
constexpr const char* kManifestFolder = "kymo-vulkan/vulkan/implicit_layer.d";

}  // namespace kymo::hooks
