#include "client/derive/overlap_rows.hpp"

#include <cassert>

namespace kymo::derive {

std::optional<uint32_t> OverlapRows::claim(CorrelationContext& context, TrackKind kind, std::string_view name,
                                           Nanos time) {
  if (!free_.empty()) {
    const uint32_t number = free_.top();
    free_.pop();
    assert(number < rows_.size());
    return number;
  }
  // A few names with very many rows must not leave other names without any.
  constexpr size_t kAlwaysAllowed = 64;
  if (limit_ == Limit::per_name &&
      (rows_.size() == kMost || (rows_.size() >= kAlwaysAllowed && !context.has_spare_tracks())))
    return std::nullopt;
  OverlapRow row{context.open(
      {.kind = kind, .start = time, .name = std::string(name), .parent = rows_.empty() ? 0 : rows_[0].track})};
  if (row.track != 0 && kind == TrackKind::task)
    row.states =
        context.open({.kind = TrackKind::task_states, .start = time, .name = std::string(name), .parent = row.track});
  if (row.track == 0 || (kind == TrackKind::task && row.states == 0)) return std::nullopt;
  row.index = context.writer.index_of(row.track);
  rows_.push_back(row);
  return static_cast<uint32_t>(rows_.size() - 1);
}

}  // namespace kymo::derive
