#include "server/encode/history.hpp"

#include <algorithm>

#include "common/format/chunk.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/memory.hpp"

namespace kymo::server {

bool History::has_room(size_t bound) const {
  return keep_from_ == kKeepNothing || state_.head - keep_from_ + reserved_ + bound + sizeof(Entry) <= state_.capacity;
}

/// The ring gets its memory as the head first goes round. If there is no more, it ends there from now on.
void History::map_room(size_t bound) {
  const uint64_t end = std::min(state_.head + reserved_ + bound + sizeof(Entry), state_.capacity);
  if (arena_.map_until(Arena::Part::history, bytes_ + end)) return;
  __atomic_store_n(&state_.capacity, arena_.mapped_history_bytes(), __ATOMIC_RELAXED);
  // A lossless reader has it all anyway.
  if (keep_from_ == kKeepNothing) warn("the history stays at %zu MB: there is no memory for more", capacity() >> 20U);
}

bool History::try_reserve(size_t bound) {
  const Lock lock(mutex_);
  map_room(bound);
  if (!has_room(bound)) return false;
  reserved_ += bound + sizeof(Entry);
  return true;
}

void History::commit(size_t bound, Bytes chunk, uint32_t program_events, Nanos end, EncodePosition* encode_position) {
  const Lock lock(mutex_);
  reserved_ -= bound + sizeof(Entry);
  room_.send();
  if (chunk.empty()) return;
  const uint64_t head = state_.head + sizeof(Entry) + chunk.size();
  while (head - state_.tail > state_.capacity) drop_oldest();
  keep_store_order();
  copy_in(state_.head, bytes_of(Entry{static_cast<uint32_t>(chunk.size()), program_events, end, state_.head_chunks}));
  copy_in(state_.head + sizeof(Entry), chunk);
  if (encode_position != nullptr) encode_position->chunks = state_.head_chunks + 1;
  keep_store_order();
  state_.head = head;
  keep_store_order();
  ++state_.head_chunks;
}

void History::keep_from(uint64_t position) {
  const Lock lock(mutex_);
  position = std::max(position, state_.tail);
  if (std::exchange(keep_from_, position) != position) room_.send();
}

HistoryCursor History::join(bool lossless, const StreamPosition& reached) {
  const Lock lock(mutex_);
  if (lossless) {
    // Blocks that are being encoded were promised their room before this reader came.
    while (state_.tail < state_.head && state_.head - state_.tail + reserved_ > state_.capacity) drop_oldest();
    keep_from_ = std::min(keep_from_, state_.tail);
  }
  if (reached.start != 0 && reached.chunks < state_.tail_chunks)
    return {0, reached.chunks, std::min(reached.events, state_.tail_events)};  // so it starts with a gap
  HistoryCursor cursor{state_.tail, state_.tail_chunks, state_.tail_events};
  while (reached.start != 0 && cursor.chunks < reached.chunks && cursor.position < state_.head)
    cursor.pass(entry_at(cursor.position));
  return cursor;
}

History::Reading History::read(HistoryCursor& cursor, uint64_t end, ByteWriter& out) {
  const Lock lock(mutex_);
  const bool overtaken = cursor.position < state_.tail;
  if (overtaken) {
    put_chunk(out, ChunkKind::gap, [&](ByteWriter& body) {
      body.put_uint(state_.tail_events - cursor.events);
      body.put_uint(state_.tail_chunks);
    });
    cursor = {state_.tail, state_.tail_chunks, state_.tail_events};
  }
  while (cursor.position < end) {
    const Entry entry = entry_at(cursor.position);
    if (entry.size > out.room().size()) return {overtaken, entry.size};
    copy_out(cursor.position + sizeof entry, {out.claim(entry.size), entry.size});
    cursor.pass(entry);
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

void History::copy_in(uint64_t position, Bytes from) {
  const size_t start = position % state_.capacity;
  const size_t first = std::min(from.size(), state_.capacity - start);
  std::memcpy(bytes_ + start, from.data(), first);
  std::memcpy(bytes_, from.data() + first, from.size() - first);
}

void History::drop_oldest() {
  const Entry entry = entry_at(state_.tail);
  state_.tail += sizeof entry + entry.size;
  ++state_.tail_chunks;
  state_.tail_events += entry.program_events;
  state_.horizon = std::max(state_.horizon, entry.end);
}

}  // namespace kymo::server
