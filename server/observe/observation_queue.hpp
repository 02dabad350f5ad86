#pragma once

#include <atomic>

#include "common/format/observation.hpp"

namespace kymo::server {

/// A lock-free queue that carries observations from the program's threads, even in a signal handler, to the server's
/// thread. All zeros is an empty queue.
class ObservationQueue {
 public:
  static constexpr size_t kMostAddresses = 127;

  /// Never waits. If the queue is full, the observation is counted as lost. Its text is not copied.
  void add(const Observation& observation) {
    uint64_t position = head_.load(std::memory_order_relaxed);
    do {
      if (position >= tail_.load(std::memory_order_acquire) + kSlots) {
        lost_.fetch_add(1, std::memory_order_relaxed);
        return;
      }
    } while (!head_.compare_exchange_weak(position, position + 1, std::memory_order_relaxed));
    Slot& slot = slots_[position % kSlots];
    slot.observation = observation;
    slot.observation.addresses = std::span(slot.addresses).first(observation.addresses.size());
    std::copy(observation.addresses.begin(), observation.addresses.end(), slot.addresses.begin());
    slot.is_full.store(true, std::memory_order_release);
  }

  [[nodiscard]] bool is_filling() const { return head_.load() - tail_.load() >= kSlots / 2; }

  /// Stops at the first observation after `until`.
  void drain(Nanos until, Observe observe) {
    for (uint64_t position = tail_.load(); slots_[position % kSlots].is_full.load(std::memory_order_acquire) &&
                                           slots_[position % kSlots].observation.time <= until;) {
      observe(slots_[position % kSlots].observation);
      slots_[position % kSlots].is_full.store(false, std::memory_order_relaxed);
      tail_.store(++position, std::memory_order_release);
    }
    if (lost_.load() != 0) observe({.kind = Observed::lost, .time = until, .number = lost_.exchange(0)});
  }

 private:
  static constexpr uint64_t kSlots = 1024;

  struct Slot {
    std::atomic<bool> is_full;
    Observation observation;
    std::array<uint64_t, kMostAddresses> addresses;
  };

  std::atomic<uint64_t> head_;
  std::atomic<uint64_t> tail_;
  std::atomic<int64_t> lost_;
  std::array<Slot, kSlots> slots_;
};

}  // namespace kymo::server
