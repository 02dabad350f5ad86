#include "server/gpu/vulkan/query_pools.hpp"

namespace kymo::gpu::vulkan {

QueryPools::~QueryPools() {
  for (VkQueryPool pool : pools_) next_.DestroyQueryPool(device_, pool, nullptr);
}

std::optional<QueryBlock> QueryPools::take() {
  constexpr uint32_t kPoolSize = 1024;
  constexpr size_t kMostPools = 256;
  const std::lock_guard lock(mutex_);
  if (free_.empty()) {
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = kPoolSize};
    VkQueryPool pool = VK_NULL_HANDLE;
    if (pools_.size() == kMostPools || next_.CreateQueryPool(device_, &info, nullptr, &pool) != VK_SUCCESS)
      return std::nullopt;
    pools_.push_back(pool);
    for (uint32_t end = kPoolSize; end != 0; end -= QueryBlock::kSize) free_.push_back({pool, end - QueryBlock::kSize});
  }
  const QueryBlock block = free_.back();
  free_.pop_back();
  return block;
}

void QueryPools::give_back(std::span<const QueryBlock> blocks) {
  if (blocks.empty()) return;
  // Neighbours are taken in order again, so that one command resets or copies them all.
  const std::lock_guard lock(mutex_);
  free_.insert(free_.end(), blocks.rbegin(), blocks.rend());
}

}  // namespace kymo::gpu::vulkan
