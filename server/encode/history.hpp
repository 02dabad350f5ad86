// The history: a ring of the most recent compressed chunks, in which each connection is a cursor. This one mechanism
// provides the recent past, several clients at once, exact gaps, resuming and snapshots. What leaves the
// ring is folded into a summary.
#pragma once

#include "common/format/records.hpp"
#include "server/encode/summary/summary.hpp"
#include "server/platform/mutex.hpp"
#include "server/platform/notifier.hpp"
#include "server/record/arena.hpp"

namespace kymo::server {

/// A reader's position in the history.
struct HistoryCursor {
  uint64_t position = 0;
  uint64_t chunks = 0;  // before that position
  uint64_t events = 0;  // program events in those chunks

  void pass(const HistoryEntry& entry) {
    position += entry.bytes();
    ++chunks;
    events += entry.program_events;
  }
};

/// Chunks that were copied for a reader at the moment when its cursor was set, and that it must get before any other of
/// the history's. The sites that they refer to must be sent first.
struct CatchUp {
  Storage<uint8_t> bytes;
  size_t size = 0;
  size_t sent = 0;

  void release() {
    bytes.release();
    *this = {};
  }
};

/// The bounded ring of compressed blocks. New blocks push out old ones, except those that a lossless reader still
/// needs.
class History {
 public:
  static constexpr uint64_t kKeepNothing = UINT64_MAX;

  History(Arena& arena, Sites& sites, const SummaryLimits& limits)
      : arena_(arena), state_(arena.history), bytes_(arena.history_bytes()), summary_(sites, limits) {}

  /// Whether blocks should come with a digest.
  [[nodiscard]] bool has_summary() const { return summary_.is_on(); }
  [[nodiscard]] bool summarizes_blocks() const { return summary_.has_blocks(); }

  [[nodiscard]] size_t capacity() const { return __atomic_load_n(&state_.capacity, __ATOMIC_RELAXED); }

  /// Sets room aside for a chunk and its digest, of up to `bound` bytes. Fails when a lossless reader is too far
  /// behind.
  bool try_reserve(size_t bound);
  /// Is notified when a reservation that failed is worth trying again.
  Notifier& room() { return room_; }

  /// Ends a reservation. An empty `chunk` only gives the room back. `encode_position` becomes its lane's current
  /// EncodePosition at the store that adds the chunk.
  void commit(size_t bound, Bytes chunk, uint32_t program_events, Nanos end, EncodePosition* encode_position = nullptr,
              Bytes digest = {});
  /// All events before `time` have been committed.
  void note_complete_until(Nanos time);

  /// Keeps everything from `position` on from being overwritten.
  void keep_from(uint64_t position);

  /// Returns a new reader's cursor: at the oldest chunk, or at `reached` for a reader that resumes. For a lossless
  /// reader, the history is protected from overwriting in the same step. If a new reader has missed anything, the
  /// summary goes to `catch_up`. Where there is no memory for that, a chunk that says so goes to `out`.
  HistoryCursor join(bool lossless, const StreamPosition& reached, CatchUp& catch_up, ByteWriter& out);

  struct Reading {
    bool overtaken = false;  // a gap and the summary come next
    size_t next_size = 0;    // of a chunk that did not fit
  };
  /// Copies whole chunks from before `end` while they fit, and moves the cursor. After a gap, all goes to `catch_up` if
  /// there is memory for it.
  Reading read(HistoryCursor& cursor, uint64_t end, CatchUp& catch_up, ByteWriter& out);

  /// Empties the ring and the summary.
  void clear();
  uint64_t head();
  /// The latest time that has left the history.
  Nanos horizon();

 private:
  using Entry = HistoryEntry;

  void map_room(size_t bound);
  [[nodiscard]] bool has_room(size_t bound) const;
  [[nodiscard]] Entry entry_at(uint64_t position) const;
  void copy_out(uint64_t position, MutableBytes to) const;
  void copy_in(uint64_t position, Bytes from);
  size_t copy_chunks(HistoryCursor& cursor, uint64_t end, ByteWriter& out) const;
  void put_gap(HistoryCursor& cursor, ByteWriter& out) const;
  void drop_oldest();
  void fold(const Entry& entry);

  Arena& arena_;
  HistoryState& state_;
  uint8_t* bytes_;
  Mutex mutex_;
  Notifier room_;
  uint64_t keep_from_ = kKeepNothing;
  size_t reserved_ = 0;
  Nanos complete_until_ = 0;
  Summary summary_;
  Storage<uint8_t> digest_;  // a copy, since the ring may wrap within a digest
};

}  // namespace kymo::server
