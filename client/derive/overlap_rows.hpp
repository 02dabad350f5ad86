#pragma once

#include <queue>

#include "client/derive/correlation_context.hpp"

namespace kymo::derive {

/// The rows for the spans or tasks of one name, which may overlap in time. Each takes the first free row.
class OverlapRows {
 public:
  static constexpr size_t kMost = 16384;

  struct OverlapRow {
    uint32_t track = 0;
    TrackIndex index{0};
    uint32_t states = 0;  // for a task, the id of its `task_states` track
  };

  /// Claims a row, and returns its number. Returns none if all rows are taken and no more can be opened.
  std::optional<uint32_t> claim(CorrelationContext& context, TrackKind kind, const Step& step);
  void give_back(uint32_t number) { free_.push(number); }
  [[nodiscard]] bool empty() const { return lanes_.empty(); }
  const OverlapRow& operator[](uint32_t number) const { return lanes_[number]; }

 private:
  std::vector<OverlapRow> lanes_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free_;
};

}  // namespace kymo::derive
