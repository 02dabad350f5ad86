#include "server/preload/memory/resizes.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>

namespace kymo::hooks {
namespace {

/// 0 when it is free. Otherwise it has a block's address, shifted to make room for kBeingRecorded.
using Slot = std::atomic<uintptr_t>;
constexpr uintptr_t kBeingRecorded = 1;

using Bucket = std::array<Slot, 4>;
alignas(sizeof(Bucket)) constinit std::array<Bucket, 256> buckets{};

uintptr_t key_of(const void* block) {
  return reinterpret_cast<uintptr_t>(block) << 1U;
}

Bucket& bucket_of(uintptr_t key) {
  return buckets[(key * 0x9e3779b97f4a7c15 >> 56U) % buckets.size()];
}

bool exchange(Slot& slot, uintptr_t from, uintptr_t to) {
  return slot.compare_exchange_strong(from, to);
}

/// The other thread needs only nanoseconds, unless it has been preempted. Sleeping lets it run whatever its priority
/// is. This sleeps in a futex, which every sandbox allows and which is no cancellation point.
[[gnu::noinline]] void wait_for_recording(Slot& slot, uintptr_t state) {
  constexpr int kSpins = 1000;
  constexpr int kNaps = 1000;
  constexpr timespec kNap{0, 100'000};
  const int error = errno;
  for (int round = 0; round < kSpins + kNaps && slot == state; ++round) {
    if (int never_woken = 0; round >= kSpins) syscall(SYS_futex, &never_woken, FUTEX_WAIT_PRIVATE, 0, &kNap);
  }
  exchange(slot, state, 0);
  errno = error;
}

}  // namespace

bool announce_resize(const void* block) {
  const uintptr_t key = key_of(block);
  return std::ranges::any_of(bucket_of(key), [&](Slot& slot) { return exchange(slot, 0, key); });
}

bool withdraw_resize(const void* block) {
  const uintptr_t key = key_of(block);
  return std::ranges::any_of(bucket_of(key), [&](Slot& slot) { return exchange(slot, key, 0); });
}

void settle_resize(const void* block, Callback<> record_free) {
  const uintptr_t key = key_of(block);
  for (Slot& slot : bucket_of(key)) {
    if ((slot.load(std::memory_order_acquire) & ~kBeingRecorded) != key) continue;
    if (exchange(slot, key, key | kBeingRecorded)) {
      record_free();
      // A thread that has timed out may have freed the slot.
      if (slot.load(std::memory_order_relaxed) == (key | kBeingRecorded)) slot.store(0, std::memory_order_release);
    } else {
      wait_for_recording(slot, key | kBeingRecorded);
    }
  }
}

void forget_resizes() {
  for (Bucket& bucket : buckets) {
    for (Slot& slot : bucket) slot.store(0, std::memory_order_relaxed);
  }
}

}  // namespace kymo::hooks
