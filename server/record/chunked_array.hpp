// A large table that takes address space only for the part that is used.
#pragma once

#include <array>
#include <atomic>

#include "common/base/mapping.hpp"

namespace kymo::server {

/// Up to `Size` elements, which start as zeros and never move. It takes no lock.
template <typename T, size_t Size, size_t ChunkSize>
class ChunkedArray {
 public:
  /// Maps the element and its neighbours. Returns false when there is no memory for them.
  [[nodiscard]] bool reserve(size_t index) {
    std::atomic<T*>& chunk = chunks_[index / ChunkSize];
    if (chunk.load(std::memory_order_acquire) != nullptr) return true;
    auto* mapped = static_cast<T*>(map_memory(ChunkSize * sizeof(T)));
    if (mapped == nullptr) return false;
    if (T* none = nullptr; !chunk.compare_exchange_strong(none, mapped)) unmap_memory(mapped, ChunkSize * sizeof(T));
    return true;
  }

  /// An element that has been reserved.
  T& operator[](size_t index) const {
    return chunks_[index / ChunkSize].load(std::memory_order_acquire)[index % ChunkSize];
  }

 private:
  static_assert(Size % ChunkSize == 0);
  std::array<std::atomic<T*>, Size / ChunkSize> chunks_{};
};

}  // namespace kymo::server
