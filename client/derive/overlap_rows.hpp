#pragma once

#include <queue>

#include "client/derive/correlation_context.hpp"

namespace kymo::derive {

/// Tracks for things of one name that overlap. Each takes the first lane that is free.
class OverlapRows {
 public:
  static constexpr size_t kMost = 16384;

  struct Lane {
    uint32_t track = 0;
    TrackIndex index{0};
    uint32_t states = 0;  // a task's other track
  };

  /// Its number; or none if all are taken and there can be no more.
  std::optional<uint32_t> claim(CorrelationContext& context, TrackKind kind, const Step& step);
  void give_back(uint32_t number) { free_.push(number); }
  [[nodiscard]] bool empty() const { return lanes_.empty(); }
  const Lane& operator[](uint32_t number) const { return lanes_[number]; }

 private:
  std::vector<Lane> lanes_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free_;
};

}  // namespace kymo::derive
