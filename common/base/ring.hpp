#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <utility>

namespace kymo {

/// A lock-free queue from exactly one producing thread to exactly one consuming thread.
template <typename T, size_t Capacity>
class Ring {
 public:
  /// Moves `value` in, or returns false and leaves it alone when the ring is full.
  bool try_push(T& value) {
    const size_t head = head_.load(std::memory_order_relaxed);
    if (head - tail_.load(std::memory_order_acquire) == Capacity) return false;
    slots_[head % Capacity] = std::move(value);
    head_.store(head + 1, std::memory_order_release);
    return true;
  }

  bool try_pop(T& value) {
    const size_t tail = tail_.load(std::memory_order_relaxed);
    if (tail == head_.load(std::memory_order_acquire)) return false;
    value = std::move(slots_[tail % Capacity]);
    tail_.store(tail + 1, std::memory_order_release);
    return true;
  }

 private:
  static constexpr size_t kCacheLine = 64;

  alignas(kCacheLine) std::atomic<size_t> head_ = 0;
  alignas(kCacheLine) std::atomic<size_t> tail_ = 0;
  alignas(kCacheLine) std::array<T, Capacity> slots_{};
};

}  // namespace kymo
