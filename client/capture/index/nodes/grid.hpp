// The division of time into buckets that index nodes use for drawing.
#pragma once

#include <cstdint>

#include "common/base/time.hpp"

namespace kymo::capture {

constexpr uint32_t kNodeBuckets = 64;

/// A run of buckets whose width is a power of two, aligned to absolute time. So a finer grid's bucket lies wholly in
/// one bucket of a coarser grid, buckets merge exactly, and a picture made of them does not flicker.
struct Grid {
  uint32_t shift = 0;
  int64_t first = 0;  // the first bucket's time >> shift
  uint32_t count = 0;

  /// The finest grid of at most `most` buckets that holds both times.
  static Grid covering(Nanos begin, Nanos end, uint32_t most) {
    uint32_t shift = 0;
    while ((end >> shift) - (begin >> shift) >= most) ++shift;
    return {shift, begin >> shift, static_cast<uint32_t>((end >> shift) - (begin >> shift) + 1)};
  }

  [[nodiscard]] Nanos width() const { return Nanos{1} << shift; }
  [[nodiscard]] int64_t index_of(Nanos time) const { return (time >> shift) - first; }
  [[nodiscard]] Nanos start_of(int64_t index) const { return (first + index) * width(); }
};

}  // namespace kymo::capture
