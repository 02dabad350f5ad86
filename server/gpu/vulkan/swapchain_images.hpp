// Takes a small picture of each image that a swapchain presents, for --frame-images.
//
// Before the present, a submit of Kymo's waits for the program's semaphores, blits the image into a small one, copies
// that to a buffer, and puts the image back into its layout. The present then waits for that submit instead. Later
// presents poll the submit's fence, and record the picture with the time of its own frame.
#pragma once

#include <array>

#include "server/gpu/frame_images.hpp"
#include "server/gpu/vulkan/device.hpp"

namespace kymo::gpu::vulkan {

/// It has no lock: Vulkan lets one thread at a time present to a swapchain, or destroy it.
class SwapchainImages {
 public:
  /// Adds the usage that pictures need to `info`. If the swapchain can have none, it reports why and returns false.
  static bool prepare(const DeviceFacts& device, VkSwapchainCreateInfoKHR& info);

  /// `info` has passed `prepare`.
  SwapchainImages(const DeviceFacts& device, VkSwapchainKHR swapchain, const VkSwapchainCreateInfoKHR& info);
  ~SwapchainImages();
  SwapchainImages(const SwapchainImages&) = delete;
  SwapchainImages& operator=(const SwapchainImages&) = delete;

  /// Submits the copy of an image that is about to be presented. If that succeeds, it changes `present` to wait for the
  /// copy, and returns true.
  bool take(VkQueue queue, uint32_t family, uint32_t image_index, VkPresentInfoKHR& present);
  /// After a present that `take` has changed.
  void note_presented(VkResult result);
  /// Records the pictures that have arrived. It never waits.
  void collect();
  /// Waits for the copies, which the program does not know of. The swapchain may be destroyed after this.
  void finish();

 private:
  /// What one picture needs on its way.
  struct Slot {
    VkImage image = VK_NULL_HANDLE;
    VkDeviceMemory image_memory = VK_NULL_HANDLE;
    VkBuffer buffer = VK_NULL_HANDLE;
    VkDeviceMemory buffer_memory = VK_NULL_HANDLE;
    VkCommandBuffer commands = nullptr;
    VkFence fence = VK_NULL_HANDLE;
    void* pixels = nullptr;
    int64_t time = 0;  // within the picture's frame
  };
  struct Source {
    VkImage image = VK_NULL_HANDLE;
    /// One for each image, since only acquiring an image again shows that its last present has finished waiting.
    VkSemaphore copied = VK_NULL_HANDLE;
  };

  bool create_shared_objects(uint32_t family);
  bool create_slot(Slot& slot);
  bool allocate(const VkMemoryRequirements& needs, std::optional<uint32_t> type, VkDeviceMemory& memory);
  bool record_copy(const Slot& slot, VkImage source);
  /// Takes no more pictures. Returns false.
  bool give_up(const char* reason);

  const DeviceFacts& device_;
  VkSwapchainKHR swapchain_;
  uintptr_t window_;
  PixelSize window_size_;
  PixelSize size_;
  VkFormat format_;  // of the small images

  uint32_t family_ = 0;  // of the pool
  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::vector<Source> sources_;
  std::array<Slot, kImagesInFlight> slots_;
  size_t taken_ = 0;
  size_t collected_ = 0;
  bool has_given_up_ = false;
};

/// Presents as `call` does, with a picture of one of the swapchains.
VkResult present_with_image(Device& device, VkQueue queue, const VkPresentInfoKHR& info,
                            VkResult (*call)(Device&, VkQueue, const VkPresentInfoKHR&));

}  // namespace kymo::gpu::vulkan
