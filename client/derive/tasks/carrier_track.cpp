#include "client/derive/tasks/carrier_track.hpp"

#include "client/capture/model/task_tracks.hpp"

namespace kymo::derive {

void CarrierTrack::enter(CorrelationContext& context, const Step& step, uint32_t task_row, const CopiedZone& task) {
  if (track_ == 0)
    track_ = context.open({.kind = TrackKind::carrier, .start = step.time, .subject = context.subject(step.thread)});
  if (track_ == 0) return;
  context.writer.begin(track_, site_of(task.begin), step.time);
  context.writer.add(track_, make_symbol(EventKind::zone_number), step.time, number_of_task_row(task_row));
  open_ = 1;
  reopened_bytes_ = 0;
  if (task.color != 0) set_color(context, 0, task.color, step.time);
}

bool CarrierTrack::reopen(CorrelationContext& context, size_t depth, const CopiedZone& zone, Nanos time) {
  std::string_view name;
  if (kind_of(zone.begin) == EventKind::begin_named)
    name = context.text(context.writer.dictionary().label(zone.label).name);
  if ((reopened_bytes_ += name.size()) > kMaxTextBytes) return false;
  begin(context, depth, zone.begin, name, time);
  if (zone.color != 0) set_color(context, depth, zone.color, time);
  return open_ > depth;
}

void CarrierTrack::begin(CorrelationContext& context, size_t depth, Symbol symbol, std::string_view name, Nanos time) {
  if (depth != open_ || depth == kMostCarriedLevels) return;
  context.writer.add(track_, symbol, time, 0, name);
  ++open_;
}

void CarrierTrack::set_color(CorrelationContext& context, size_t depth, uint32_t color, Nanos time) const {
  if (depth + 1 == open_) context.writer.add(track_, make_symbol(EventKind::zone_color), time, color);
}

void CarrierTrack::end(CorrelationContext& context, size_t depth, Nanos time) {
  if (depth >= open_) return;
  open_ = depth;
  context.writer.leave(track_, static_cast<uint32_t>(depth), time);
}

void CarrierTrack::cut(CorrelationContext& context, Nanos time) {
  if (std::exchange(open_, 0) != 0) context.writer.cut(track_, time);
}

void CarrierTrack::close(CorrelationContext& context, Nanos time) const {
  if (track_ != 0) context.close(track_, time);
}

}  // namespace kymo::derive
