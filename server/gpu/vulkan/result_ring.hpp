// A buffer that the GPU copies one queue's timestamps into, and that the host reads without asking the driver. Asking
// is no option: lavapipe's vkGetQueryPoolResults waits until the device is idle, and a command buffer that is submitted
// again overwrites its queries.
#pragma once

#include <optional>
#include <span>

#include "server/gpu/vulkan/device.hpp"

namespace kymo::gpu::vulkan {

/// The memory type, among the bits of `allowed`, for a buffer that the host reads.
/// Vulkan guarantees a type that is visible and coherent. One that is cached too is much faster to read.
std::optional<uint32_t> readable_memory_type(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed);

/// As vkCmdCopyQueryPoolResults writes it, with 64 bits and availability.
struct QueryResult {
  uint64_t ticks = 0;
  uint64_t is_available = 0;
};

/// Ranges are given back in the order in which they were taken.
class ResultRing {
 public:
  struct Range {
    uint32_t first = 0;
    uint32_t count = 0;
    uint32_t skipped = 0;  // at the ring's end, so that the range is in one piece
  };

  explicit ResultRing(const DeviceFacts& device);
  ~ResultRing();
  ResultRing(const ResultRing&) = delete;
  ResultRing& operator=(const ResultRing&) = delete;

  /// None if there is no room, or no memory. The results start as unavailable.
  std::optional<Range> take(uint32_t count);
  void give_back(const Range& range) { used_ -= range.count + range.skipped; }

  [[nodiscard]] VkBuffer buffer() const { return buffer_; }
  [[nodiscard]] std::span<QueryResult> results(const Range& range) const {
    return {results_ + range.first, range.count};
  }

 private:
  static constexpr uint32_t kSize = 131072;

  const DeviceFacts& device_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  QueryResult* results_ = nullptr;
  uint32_t next_ = 0;
  uint32_t used_ = 0;
};

}  // namespace kymo::gpu::vulkan
