// What the layer remembers of a device's objects: names, the views of render passes, memory, and windows.
#pragma once

#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "server/gpu/unique_name.hpp"
#include "server/gpu/vulkan/functions.hpp"

namespace kymo::gpu::vulkan {

class SwapchainImages;

inline uint32_t views_in_mask(uint32_t mask) {
  return mask != 0 ? static_cast<uint32_t>(std::popcount(mask)) : 1;
}

/// Any thread may use it.
class Objects {
 public:
  struct Key {
    VkObjectType type;
    uint64_t handle;

    template <typename Handle>
    Key(VkObjectType object_type, Handle* pointer) : Key(object_type, reinterpret_cast<uint64_t>(pointer)) {}
    Key(VkObjectType object_type, uint64_t number) : type(object_type), handle(number) {}
    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr): it compares with a literal 0
  };

  Objects() = default;
  /// Memory that was never freed goes with the device.
  ~Objects();
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;

  /// An empty name removes it.
  void set_name(Key key, const char* name);
  /// The name of the first of these that has one, or else "render pass" and the size.
  std::string name_of_pass(std::initializer_list<Key> keys, VkExtent2D size);

  void set_views(VkRenderPass pass, uint32_t views);
  /// The most views that any of its subpasses has.
  uint32_t views_of(VkRenderPass pass);

  // These two chart the memory of all devices.
  void add_memory(VkDeviceMemory memory, VkDeviceSize bytes, bool is_on_device);
  void remove_memory(VkDeviceMemory memory);

  void add_swapchain(VkSwapchainKHR swapchain, VkSurfaceKHR surface, std::shared_ptr<SwapchainImages> images);
  void remove_swapchain(VkSwapchainKHR swapchain);
  /// Null for an unknown swapchain.
  std::shared_ptr<FrameMarker> frames_of(VkSwapchainKHR swapchain);
  /// Null for a swapchain of which no pictures are taken.
  std::shared_ptr<SwapchainImages> images_of(VkSwapchainKHR swapchain);

 private:
  struct Allocation {
    int64_t bytes = 0;
    bool is_on_device = false;
  };
  /// The swapchains of one surface share its frames.
  struct Swapchain {
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    std::shared_ptr<FrameMarker> frames;
    std::shared_ptr<SwapchainImages> images;
  };

  std::mutex mutex_;
  std::map<Key, std::string> names_;
  std::unordered_map<VkRenderPass, uint32_t> views_;  // only of passes with several
  std::unordered_map<VkDeviceMemory, Allocation> memory_;
  std::unordered_map<VkSwapchainKHR, Swapchain> swapchains_;
};

}  // namespace kymo::gpu::vulkan
