// A device's timestamp queries, which command buffers borrow in small blocks.
#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "server/gpu/vulkan/functions.hpp"

namespace kymo::gpu::vulkan {

struct QueryBlock {
  static constexpr uint32_t kSize = 16;

  VkQueryPool pool = VK_NULL_HANDLE;
  uint32_t first = 0;
};

/// It creates pools as they are needed, up to 262,144 queries. Any thread may use it.
class QueryPools {
 public:
  QueryPools(VkDevice device, const Functions& next) : device_(device), next_(next) {}
  ~QueryPools();
  QueryPools(const QueryPools&) = delete;
  QueryPools& operator=(const QueryPools&) = delete;

  std::optional<QueryBlock> take();
  void give_back(std::span<const QueryBlock> blocks);

 private:
  VkDevice device_;
  const Functions& next_;
  std::mutex mutex_;
  std::vector<VkQueryPool> pools_;
  std::vector<QueryBlock> free_;  // the next is last
};

}  // namespace kymo::gpu::vulkan
