#include "server/gpu/vulkan/result_ring.hpp"

#include <algorithm>

namespace kymo::gpu::vulkan {

std::optional<uint32_t> readable_memory_type(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed) {
  constexpr VkMemoryPropertyFlags kNeeded = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const VkMemoryPropertyFlags wanted : {kNeeded | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, kNeeded}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1U) != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
    }
  }
  return std::nullopt;
}

ResultRing::ResultRing(const DeviceFacts& device) : device_(device) {
  const Functions& next = device.next;
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = kSize * sizeof(QueryResult),
                                .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (VkBuffer created{}; next.CreateBuffer(device.handle, &info, nullptr, &created) == VK_SUCCESS) buffer_ = created;
  if (buffer_ == VK_NULL_HANDLE) return;
  VkMemoryRequirements needs{};
  next.GetBufferMemoryRequirements(device.handle, buffer_, &needs);
  const std::optional<uint32_t> type = readable_memory_type(device.memory, needs.memoryTypeBits);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type.value_or(0)};
  VkDeviceMemory allocated{};
  if (!type || next.AllocateMemory(device.handle, &allocation, nullptr, &allocated) != VK_SUCCESS) return;
  memory_ = allocated;
  void* mapped = nullptr;
  if (next.BindBufferMemory(device.handle, buffer_, memory_, 0) == VK_SUCCESS &&
      next.MapMemory(device.handle, memory_, 0, VK_WHOLE_SIZE, 0, &mapped) == VK_SUCCESS)
    results_ = static_cast<QueryResult*>(mapped);
}

ResultRing::~ResultRing() {
  device_.next.DestroyBuffer(device_.handle, buffer_, nullptr);
  device_.next.FreeMemory(device_.handle, memory_, nullptr);
}

std::optional<ResultRing::Range> ResultRing::take(uint32_t count) {
  if (used_ == 0) next_ = 0;
  if (results_ == nullptr || count > kSize) return std::nullopt;
  const bool wraps = next_ + count > kSize;
  const Range range{wraps ? 0 : next_, count, wraps ? kSize - next_ : 0};
  if (used_ + range.count + range.skipped > kSize) return std::nullopt;
  used_ += range.count + range.skipped;
  next_ = range.first + count;
  std::ranges::fill(results(range), QueryResult());
  return range;
}

}  // namespace kymo::gpu::vulkan
