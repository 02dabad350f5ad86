#include "client/formats/kymo/track_output.hpp"

#include <algorithm>

namespace kymo::formats {

void TrackOutput::open(Nanos start) {
  close();
  is_open_ = true;
  next_ = {.thread = next_.thread, .sequence = next_.sequence, .flags = flags_, .start_depth = depth_};
  time_ = std::max(time_, start);
  tools_.writer->reset(tools_.move(time_));
}

void TrackOutput::open(Nanos start, std::span<const CarriedZone> stack, bool gap) {
  close();
  if (gap && has_blocks()) ++next_.sequence;
  depth_ = static_cast<uint32_t>(stack.size());
  open(start);
  next_.flags |= kBlockCheckpoint;
  checkpoint_.put_uint(system_id_);
  checkpoint_.put_text(name_);
  Nanos previous = 0;
  for (const CarriedZone& zone : stack) {
    const Nanos begin = tools_.move(zone.begin);
    StackRecord{zone.symbol, zone.color, begin, zone.name}.write(checkpoint_, std::exchange(previous, begin));
  }
}

void TrackOutput::add(Symbol symbol, Nanos time, const Payload& payload, uint32_t program_events) {
  if (is_full()) open(time_);
  next_.program_events += program_events;
  time_ = std::max(time_, time);
  tools_.writer->add(symbol, tools_.move(time_), payload.number, payload.text.substr(0, kMaxTextBytes));
  const EventKind kind = kind_of(symbol);
  if (kind == EventKind::begin || kind == EventKind::begin_named) ++depth_;
  if (kind == EventKind::end) --depth_;
  if (kind == EventKind::cut) depth_ = 0;
}

void TrackOutput::close(uint32_t flags) {
  if (!std::exchange(is_open_, false)) return;
  next_.flags |= flags;
  const size_t scratch = BlockWriter::scratch_bound(checkpoint_.size());
  tools_.room.resize(std::max(tools_.room.size(), scratch + BlockWriter::chunk_bound(checkpoint_.size())));
  ByteWriter chunk(MutableBytes(tools_.room).subspan(scratch));
  tools_.writer->finish(next_, checkpoint_.written(), MutableBytes(tools_.room).first(scratch), chunk);
  write_(chunk.written());
  checkpoint_ = {};
  ++next_.sequence;
}

}  // namespace kymo::formats
