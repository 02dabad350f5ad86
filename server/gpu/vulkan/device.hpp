// The layer's state for one Vulkan device.
#pragma once

#include <atomic>
#include <unordered_set>

#include "server/gpu/vulkan/command_buffer.hpp"
#include "server/gpu/vulkan/objects.hpp"

namespace kymo::gpu::vulkan {

class Queue;

struct QueueFamily {
  const char* kind = "";  // "graphics", "compute" or "transfer"
  uint32_t timestamp_bits = 0;
  uint32_t queues = 0;  // that the program has asked for
  Readback readback = Readback::none;
  bool can_blit = false;
};

/// What is known of a device when it has been created.
struct DeviceFacts {
  VkDevice handle = VK_NULL_HANDLE;
  Functions next;
  double tick = 1;
  bool is_software = false;
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<QueueFamily> families;
  std::vector<std::string_view> hidden_functions;  // of the extensions that only the layer has enabled
  VkPhysicalDevice physical = nullptr;
  PFN_vkGetPhysicalDeviceFormatProperties get_format = nullptr;
  PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR get_surface = nullptr;  // null without VK_KHR_surface
};

struct Device : DeviceFacts {
  struct CommandPool {
    Readback readback = Readback::none;
    std::unordered_set<VkCommandBuffer> buffers;
  };

  explicit Device(DeviceFacts facts);
  /// Reads the last results, and destroys what the layer has created on the device.
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// `handle` is a device, a queue or a command buffer.
  static Device& of(const void* handle);
  static void add(std::unique_ptr<Device> device);
  static std::unique_ptr<Device> remove(VkDevice handle);

  /// Reads the results of all submissions that have finished, and calibrates the clock now and then. It never waits
  /// for the GPU. Returns `result`, which is that of the program's call, and tells of a lost device.
  VkResult collect(VkResult result = VK_SUCCESS);
  /// As `collect`, for a caller that holds the mutex.
  void collect_locked(VkResult result = VK_SUCCESS);
  /// Null for a queue that the program did not get through the layer. The caller holds the mutex.
  Queue* queue_of(VkQueue queue);

  QueryPools queries{handle, next};
  Objects objects;
  std::atomic<bool> suspends_passes = false;

  std::mutex pools_mutex;
  std::unordered_map<VkCommandPool, CommandPool> command_pools;

  /// It guards what follows, and is never held during a call that may block.
  std::mutex mutex;
  std::vector<std::unique_ptr<Queue>> queues;
  bool is_lost = false;

 private:
  void calibrate();

  int64_t calibrated_at_ = 0;
};

}  // namespace kymo::gpu::vulkan
