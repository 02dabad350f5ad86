// Chooses blocks by their bytes. Each is drawn on its own, with a chance of its size over the interval, and then stands
// for the inverse of that chance. So sums of bytes and of blocks are unbiased, and large blocks are exact.
#pragma once

#include <kymo/kymo.h>

#include <algorithm>

namespace kymo::hooks {

/// What a recorded block stands for.
struct Weight {
  uint64_t bytes;
  uint64_t blocks;
};

/// One for each thread. An `interval` of 0 chooses every block.
class Sampler {
 public:
  bool chooses(uint64_t size, uint64_t interval) { return size >= interval || below(interval) < chances(size); }

  Weight weigh(uint64_t size, uint64_t interval) {
    if (size >= interval) return {size, 1};
    // Rounding at random keeps the mean.
    return {size != 0 ? interval : 0, (interval + below(chances(size))) / chances(size)};
  }

 private:
  static uint64_t chances(uint64_t size) { return std::max<uint64_t>(size, 1); }

  uint64_t below(uint64_t limit) {
    if (state_ == 0) [[unlikely]]
      state_ = static_cast<uint64_t>(kymo_now()) * 0x9e3779b97f4a7c15 ^ reinterpret_cast<uintptr_t>(this);
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<uint64_t>(static_cast<unsigned __int128>(state_) * limit >> 64U);
  }

  uint64_t state_ = 0;
};

}  // namespace kymo::hooks
