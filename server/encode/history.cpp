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

void History::commit(size_t bound, Bytes chunk, uint32_t program_events, Nanos end, EncodePosition* encode_position,
                     Bytes digest) {
  const Lock lock(mutex_);
  reserved_ -= bound + sizeof(Entry);
  room_.send();
  if (chunk.empty()) return;
  const Entry entry{static_cast<uint32_t>(chunk.size()),
                    program_events,
                    end,
                    state_.head_chunks,
                    complete_until_,
                    static_cast<uint32_t>(digest.size()),
                    load<ChunkHeader>(chunk.data()).kind == ChunkKind::pause ? 1U : 0U};
  const uint64_t head = state_.head + entry.bytes();
  while (head - state_.tail > state_.capacity) drop_oldest();
  keep_store_order();
  copy_in(state_.head, bytes_of(entry));
  copy_in(state_.head + sizeof(Entry), chunk);
  if (!digest.empty()) copy_in(state_.head + sizeof(Entry) + chunk.size(), digest);
  if (encode_position != nullptr) encode_position->chunks = state_.head_chunks + 1;
  keep_store_order();
  state_.head = head;
  keep_store_order();
  ++state_.head_chunks;
}

void History::note_complete_until(Nanos time) {
  const Lock lock(mutex_);
  complete_until_ = time;
}

void History::keep_from(uint64_t position) {
  const Lock lock(mutex_);
  position = std::max(position, state_.tail);
  if (std::exchange(keep_from_, position) != position) room_.send();
}

HistoryCursor History::join(bool lossless, const StreamPosition& reached, CatchUp& catch_up, ByteWriter& out) {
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
  if (reached.start != 0 || cursor.chunks == 0) return cursor;
  if (catch_up.bytes.reserve(summary_.bound())) {
    ByteWriter summary(catch_up.bytes.all());
    summary_.write(summary, 0);
    catch_up.size = summary.size();
  } else {
    put_unknown_summary(out);
  }
  return cursor;
}

History::Reading History::read(HistoryCursor& cursor, uint64_t end, CatchUp& catch_up, ByteWriter& out) {
  const Lock lock(mutex_);
  if (cursor.position >= state_.tail) return {false, copy_chunks(cursor, end, out)};
  // A slow reader may be overtaken again at once. So that it does not get summaries alone, each comes with at least as
  // many bytes of blocks.
  const uint64_t missed_from = cursor.chunks;
  if (catch_up.bytes.reserve(2 * summary_.bound() + out.room().size())) {
    ByteWriter all(catch_up.bytes.all());
    put_gap(cursor, all);
    summary_.write(all, missed_from);
    ByteWriter blocks(all.room().first(std::min(all.room().size(), std::max(all.size(), out.room().size()))));
    copy_chunks(cursor, end, blocks);
    catch_up.size = all.size() + blocks.size();
  } else {
    put_gap(cursor, out);
    put_unknown_summary(out);
  }
  return {true, 0};
}

/// Returns the size of the first chunk that did not fit, or 0.
size_t History::copy_chunks(HistoryCursor& cursor, uint64_t end, ByteWriter& out) const {
  while (cursor.position < end) {
    const Entry entry = entry_at(cursor.position);
    if (entry.size > out.room().size()) return entry.size;
    copy_out(cursor.position + sizeof entry, {out.claim(entry.size), entry.size});
    cursor.pass(entry);
  }
  return 0;
}

/// Moves the cursor to the oldest chunk.
void History::put_gap(HistoryCursor& cursor, ByteWriter& out) const {
  put_chunk(out, ChunkKind::gap, [&](ByteWriter& body) {
    body.put_uint(state_.tail_events - cursor.events);
    body.put_uint(state_.tail_chunks);
  });
  cursor = {state_.tail, state_.tail_chunks, state_.tail_events};
}

void History::clear() {
  const Lock lock(mutex_);
  while (state_.tail < state_.head) drop_oldest();
  summary_.clear();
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

/// Folds the oldest chunk into the summary.
void History::fold(const Entry& entry) {
  summary_.note_complete_until(entry.complete_until);
  if (entry.is_pause != 0) summary_.fold_pause(entry.end, entry.number);
  if (entry.digest_size == 0) return;
  if (!digest_.reserve(entry.digest_size)) return summary_.lose(entry.end);
  const MutableBytes digest = digest_.all().first(entry.digest_size);
  copy_out(state_.tail + sizeof entry + entry.size, digest);
  summary_.fold(digest, entry.number, entry.end);
}

void History::drop_oldest() {
  const Entry entry = entry_at(state_.tail);
  fold(entry);
  state_.tail += entry.bytes();
  ++state_.tail_chunks;
  state_.tail_events += entry.program_events;
  state_.horizon = std::max(state_.horizon, entry.end);
}

}  // namespace kymo::server
