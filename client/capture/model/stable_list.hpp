// A list that one thread at a time appends to, while others read it without a lock. Its elements never move.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "common/base/check.hpp"

namespace kymo::capture {

template <typename T>
class StableList {
 public:
  static constexpr uint32_t kPageSize = 2048;
  static constexpr uint32_t kCapacity = kPageSize * 2048;

  uint32_t push(T value) {
    const uint32_t index = size();
    KYMO_CHECK(index < kCapacity);
    if (index % kPageSize == 0) pages_[index / kPageSize] = std::make_unique<T[]>(kPageSize);
    pages_[index / kPageSize][index % kPageSize] = std::move(value);
    size_.store(index + 1, std::memory_order_release);
    return index;
  }

  const T& operator[](uint32_t index) const {
    KYMO_CHECK(index < size());
    return pages_[index / kPageSize][index % kPageSize];
  }
  [[nodiscard]] uint32_t size() const { return size_.load(std::memory_order_acquire); }

 private:
  std::array<std::unique_ptr<T[]>, kCapacity / kPageSize> pages_;
  std::atomic<uint32_t> size_ = 0;
};

}  // namespace kymo::capture
