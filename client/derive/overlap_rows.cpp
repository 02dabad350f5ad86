#include "client/derive/overlap_rows.hpp"

namespace kymo::derive {

std::optional<uint32_t> OverlapRows::claim(CorrelationContext& context, TrackKind kind, const Step& step) {
  if (!free_.empty()) {
    const uint32_t number = free_.top();
    free_.pop();
    return number;
  }
  // A few names with very many rows must not leave other names without any.
  constexpr size_t kAlwaysAllowed = 64;
  if (lanes_.size() == kMost || (lanes_.size() >= kAlwaysAllowed && !context.has_spare_tracks())) return std::nullopt;
  const std::string& name = context.text(context.name_of(step));
  OverlapRow lane{
      context.open({.kind = kind, .start = step.time, .name = name, .parent = lanes_.empty() ? 0 : lanes_[0].track})};
  if (lane.track != 0 && kind == TrackKind::task)
    lane.states =
        context.open({.kind = TrackKind::task_states, .start = step.time, .name = name, .parent = lane.track});
  if (lane.track == 0 || (kind == TrackKind::task && lane.states == 0)) return std::nullopt;
  lane.index = context.writer.index_of(lane.track);
  lanes_.push_back(lane);
  return static_cast<uint32_t>(lanes_.size() - 1);
}

}  // namespace kymo::derive
