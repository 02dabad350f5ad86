// The history: a ring of the most recent compressed chunks, in which each connection is a cursor. This one mechanism
// provides the recent past, several clients at once, exact gaps, resuming and snapshots.
#pragma once

#include "common/format/records.hpp"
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
    position += sizeof entry + entry.size;
    ++chunks;
    events += entry.program_events;
  }
};

/// The bounded ring of compressed blocks. New blocks push out old ones, except those that a lossless reader still
/// needs.
class History {
 public:
  static constexpr uint64_t kKeepNothing = UINT64_MAX;

  explicit History(Arena& arena) : arena_(arena), state_(arena.history), bytes_(arena.history_bytes()) {}

  [[nodiscard]] size_t capacity() const { return __atomic_load_n(&state_.capacity, __ATOMIC_RELAXED); }

  /// Sets room aside for a chunk of up to `bound` bytes. Fails when a lossless reader is too far behind.
  bool try_reserve(size_t bound);
  /// Is notified when a reservation that failed is worth trying again.
  Notifier& room() { return room_; }

  /// Ends a reservation. An empty `chunk` only gives the room back. `encode_position` becomes its lane's current
  /// EncodePosition at the store that adds the chunk.
  void commit(size_t bound, Bytes chunk, uint32_t program_events, Nanos end, EncodePosition* encode_position = nullptr);

  /// Keeps everything from `position` on from being overwritten.
  void keep_from(uint64_t position);

  /// Returns a new reader's cursor: at the oldest chunk, or at `reached` for a reader that resumes. For a lossless
  /// reader, the history is protected from overwriting in the same step.
  HistoryCursor join(bool lossless, const StreamPosition& reached);

  struct Reading {
    bool overtaken = false;  // a gap chunk was written first
    size_t next_size = 0;    // of a chunk that did not fit
  };
  /// Copies whole chunks from before `end` while they fit, and moves the cursor.
  Reading read(HistoryCursor& cursor, uint64_t end, ByteWriter& out);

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
  void drop_oldest();

  Arena& arena_;
  HistoryState& state_;
  uint8_t* bytes_;
  Mutex mutex_;
  Notifier room_;
  uint64_t keep_from_ = kKeepNothing;
  size_t reserved_ = 0;
};

}  // namespace kymo::server
