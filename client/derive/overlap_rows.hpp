#pragma once

#include <queue>

#include "client/derive/correlation_context.hpp"

namespace kymo::derive {

/// The rows for the spans or tasks of one name, which may overlap in time. Each takes the first free row.
class OverlapRows {
 public:
  static constexpr size_t kMost = 16384;

  struct OverlapRow {
    uint32_t track = 0;  // the id that TrackWriter takes
    TrackIndex index{0};
    uint32_t states = 0;  // for a task, the id of its `task_states` track
  };

  /// A recording limits the rows of each name, and has another way to count the rest. An import has not.
  enum class Limit : bool { per_name, per_process };

  OverlapRows() = default;
  explicit OverlapRows(Limit limit) : limit_(limit) {}

  /// Claims a row, and returns its number, for `[]` and `give_back`. Returns none if all rows are taken and no more can
  /// be opened.
  std::optional<uint32_t> claim(CorrelationContext& context, TrackKind kind, std::string_view name, Nanos time);
  void give_back(uint32_t number) { free_.push(number); }
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  const OverlapRow& operator[](uint32_t number) const { return rows_[number]; }

 private:
  Limit limit_ = Limit::per_name;
  std::vector<OverlapRow> rows_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free_;
};

}  // namespace kymo::derive
