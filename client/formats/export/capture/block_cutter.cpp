#include "client/formats/export/capture/block_cutter.hpp"

#include <algorithm>

namespace kymo {

void BlockCutter::follow(Symbol symbol, Nanos time, const Payload& payload) {
  switch (kind_of(symbol)) {
    case EventKind::begin:
    case EventKind::begin_named: stack_.push_back({symbol, 0, time, std::string(payload.text)}); break;
    case EventKind::end: stack_.pop_back(); break;
    case EventKind::cut: stack_.clear(); break;
    case EventKind::zone_color: stack_.back().color = static_cast<uint32_t>(payload.number); break;
    default: break;
  }
}

void BlockCutter::open_block(Nanos start, Tools& tools) {
  next_ = {.thread = source_.thread, .sequence = next_.sequence, .start_depth = static_cast<uint32_t>(stack_.size())};
  checkpoint_ = {};
  if (std::exchange(needs_checkpoint_, false)) {
    next_.flags = kBlockCheckpoint;
    checkpoint_.put_uint(system_thread_);
    checkpoint_.put_text(name_);
    Nanos previous = 0;
    for (const Open& zone : stack_) {
      const Nanos begin = std::max(zone.begin + tools.shift, kEarliestTime);
      StackRecord{zone.symbol, zone.color, begin, zone.name}.write(checkpoint_, std::exchange(previous, begin));
    }
  }
  tools.writer->reset(std::max(start + tools.shift, kEarliestTime));
}

void BlockCutter::close_block(uint32_t flags, Tools& tools) {
  next_.flags |= flags | (source_.flags & kBlockOfHandlers);
  const size_t scratch = BlockWriter::scratch_bound(checkpoint_.size());
  tools.room.resize(std::max(tools.room.size(), scratch + BlockWriter::chunk_bound(checkpoint_.size())));
  ByteWriter chunk(MutableBytes(tools.room).subspan(scratch));
  tools.writer->finish(next_, checkpoint_.written(), MutableBytes(tools.room).first(scratch), chunk);
  tools.write(chunk.written());
  ++next_.sequence;
}

void BlockCutter::add(Symbol symbol, Nanos time, const Payload& payload, uint32_t program_events, Tools& tools) {
  if (tools.writer->room() == 0) {
    close_block(0, tools);
    open_block(tools.writer->time() - tools.shift, tools);
  }
  next_.program_events += program_events;
  tools.writer->add(symbol, time + tools.shift, payload.number, payload.text.substr(0, kMaxTextBytes));
  follow(symbol, time, payload);
}

void BlockCutter::take(const Block& block, Tools& tools) {
  const BlockHeader& header = block.header;
  if (has_source_ && header.start < source_.end) return;
  if (is_over_) return take_late(block, 0, block.payloads.data(), tools);
  if (!has_source_ || header.sequence != source_.sequence + 1 || header.start_depth != stack_.size()) {
    if (!block.is_checkpoint()) return;
    if (next_.sequence != 0) ++next_.sequence;  // the gap stays one
    stack_.clear();
    for (const StackRecord& zone : block.stack)
      stack_.push_back({zone.symbol, zone.color, zone.begin, std::string(zone.name)});
  }
  source_ = header;
  has_source_ = true;
  if (block.is_checkpoint()) {
    system_thread_ = block.system_thread;
    name_ = block.thread_name;
    needs_checkpoint_ = true;
  }
  const Range range = tools.range;
  if ((is_over_ = header.start > range.to)) return take_late(block, 0, block.payloads.data(), tools);

  bool is_open = false;
  const Payload* next_payload = block.payloads.data();
  size_t event = 0;
  for (; event < block.symbols.size(); ++event) {
    const Symbol symbol = block.palette[block.symbols[event]];
    const EventKind kind = kind_of(symbol);
    const Nanos time = block.times[event];
    const Payload* const own_payload = next_payload;
    Payload payload = has_payload(symbol) ? *next_payload++ : Payload{};
    const bool ends = kind == EventKind::end || kind == EventKind::cut;
    if (!is_open && (time < range.from || (time == range.from && ends && next_.sequence == 0))) {
      follow(symbol, time, payload);
      if (kind == EventKind::counter_integer || kind == EventKind::counter_real)
        last_values[symbol] = {symbol, range.from + tools.shift, payload.number};
      continue;
    }
    if (!std::exchange(is_open, true)) open_block(std::max(header.start, range.from), tools);
    if ((is_over_ = time > range.to || (time == range.to && !ends))) {
      next_payload = own_payload;
      break;
    }
    if (const std::optional<uint32_t> count = tools.edit(symbol, payload)) add(symbol, time, payload, *count, tools);
  }
  if (!is_open && header.end < range.from) return;
  if (!is_open) open_block(std::max(header.start, range.from), tools);
  if (header.start >= range.from && !is_over_ && tools.writer->events() == header.events)
    next_.program_events = header.program_events;
  close_block(is_over_ ? 0 : header.flags & kBlockThreadEnded, tools);
  if (is_over_) take_late(block, event, next_payload, tools);
}

/// Arrows and repairs carry their own times, and are written once they are known, which may be long after.
void BlockCutter::take_late(const Block& block, size_t first, const Payload* next_payload, Tools& tools) {
  bool is_open = false;
  for (const uint16_t index : std::span(block.symbols).subspan(first)) {
    const Symbol symbol = block.palette[index];
    Payload payload = has_payload(symbol) ? *next_payload++ : Payload{};
    if ((kind_of(symbol) != EventKind::link && kind_of(symbol) != EventKind::repair) || !tools.edit(symbol, payload))
      continue;
    if (!std::exchange(is_open, true)) open_block(tools.range.to, tools);
    add(symbol, tools.range.to, payload, 0, tools);
  }
  if (is_open) close_block(0, tools);
}

void BlockCutter::finish(Tools& tools) {
  if (next_.sequence != 0 || stack_.empty() || source_.start > tools.range.to) return;
  open_block(tools.range.from, tools);
  close_block(0, tools);
}

}  // namespace kymo
