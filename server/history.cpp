#include "server/history.hpp"

#include <algorithm>

#include "common/chunk.hpp"

namespace kymo::server {

bool History::has_room(size_t bound) const {
  return keep_from_ == kKeepNothing || state_.head - keep_from_ + reserved_ + bound + sizeof(Entry) <= state_.capacity;
}

bool History::try_reserve(size_t bound) {
  const Lock lock(mutex_);
  if (!has_room(bound)) return false;
  reserved_ += bound + sizeof(Entry);
  return true;
}

void History::wait_for_room(size_t bound) {
  const Lock lock(mutex_);
  while (!has_room(bound)) room_.wait(mutex_);
}

void History::commit(size_t bound, Bytes chunk, uint32_t program_events, Nanos end) {
  const Lock lock(mutex_);
  reserved_ -= bound + sizeof(Entry);
  room_.notify_all();
  if (chunk.empty()) return;
  while (state_.head + sizeof(Entry) + chunk.size() - state_.tail > state_.capacity) drop_oldest();
  copy_in(bytes_of(Entry{static_cast<uint32_t>(chunk.size()), program_events, end}));
  copy_in(chunk);
}

void History::keep_from(uint64_t position) {
  const Lock lock(mutex_);
  if (std::exchange(keep_from_, position) != position) room_.notify_all();
}

HistoryCursor History::join(bool lossless) {
  const Lock lock(mutex_);
  if (lossless) {
    // Blocks that are being encoded were promised their room before this reader came.
    while (state_.tail < state_.head && state_.head - state_.tail + reserved_ > state_.capacity) drop_oldest();
    keep_from_ = std::min(keep_from_, state_.tail);
  }
  return {state_.tail, state_.tail_events};
}

History::Reading History::read(HistoryCursor& cursor, uint64_t end, ByteWriter& out) {
  const Lock lock(mutex_);
  const bool overtaken = cursor.position < state_.tail;
  if (overtaken) {
    put_chunk(out, ChunkKind::gap, [&](ByteWriter& body) { body.put_uint(state_.tail_events - cursor.events); });
    cursor = {state_.tail, state_.tail_events};
  }
  while (cursor.position < end) {
    const Entry entry = entry_at(cursor.position);
    if (entry.size > out.room().size()) return {overtaken, entry.size};
    copy_out(cursor.position + sizeof entry, {out.claim(entry.size), entry.size});
    cursor.position += sizeof entry + entry.size;
    cursor.events += entry.program_events;
  }
  return {overtaken, 0};
}

void History::clear() {
  const Lock lock(mutex_);
  while (state_.tail < state_.head) drop_oldest();
}

uint64_t History::head() {
  const Lock lock(mutex_);
  return state_.head;
}

Nanos History::horizon() {
  const Lock lock(mutex_);
  return state_.horizon;
}

History::Entry History::entry_at(uint64_t position) const {
  uint8_t bytes[sizeof(Entry)];
  copy_out(position, bytes);
  return load<Entry>(bytes);
}

void History::copy_out(uint64_t position, MutableBytes to) const {
  const size_t start = position % state_.capacity;
  const size_t first = std::min(to.size(), state_.capacity - start);
  std::memcpy(to.data(), bytes_ + start, first);
  std::memcpy(to.data() + first, bytes_, to.size() - first);
}

void History::copy_in(Bytes from) {
  const size_t start = state_.head % state_.capacity;
  const size_t first = std::min(from.size(), state_.capacity - start);
  std::memcpy(bytes_ + start, from.data(), first);
  std::memcpy(bytes_, from.data() + first, from.size() - first);
  state_.head += from.size();
}

void History::drop_oldest() {
  const Entry entry = entry_at(state_.tail);
  state_.tail += sizeof entry + entry.size;
  state_.tail_events += entry.program_events;
  state_.horizon = std::max(state_.horizon, entry.end);
}

}  // namespace kymo::server
