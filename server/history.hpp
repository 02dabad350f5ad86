#pragma once

#include "server/arena.hpp"
#include "server/system.hpp"

namespace kymo::server {

/// A reader's place in the history.
struct HistoryCursor {
  uint64_t position = 0;
  uint64_t events = 0;  // program events before that position
};

/// The bounded ring of compressed blocks. New blocks push out old ones, except those that a lossless reader still
/// needs.
class History {
 public:
  static constexpr uint64_t kKeepNothing = UINT64_MAX;

  explicit History(Arena& arena) : state_(arena.history), bytes_(arena.history_bytes()) {}

  [[nodiscard]] size_t capacity() const { return state_.capacity; }

  /// Sets room aside for a chunk of up to `bound` bytes. Fails when a lossless reader is too far behind.
  bool try_reserve(size_t bound);
  void wait_for_room(size_t bound);

  /// Ends a reservation. An empty `chunk` only gives the room back.
  void commit(size_t bound, Bytes chunk, uint32_t program_events, Nanos end);

  /// Protects everything from `position` on.
  void keep_from(uint64_t position);

  /// The oldest place. For a lossless reader it is protected in the same step.
  HistoryCursor join(bool lossless);

  struct Reading {
    bool overtaken = false;  // a gap chunk was written first
    size_t next_size = 0;    // of a chunk that did not fit
  };
  /// Copies whole chunks from before `end` while they fit, and moves the cursor.
  Reading read(HistoryCursor& cursor, uint64_t end, ByteWriter& out);

  void clear();
  uint64_t head();
  Nanos horizon();

 private:
  struct Entry {
    uint32_t size;
    uint32_t program_events;
    Nanos end;
  };

  [[nodiscard]] bool has_room(size_t bound) const;
  [[nodiscard]] Entry entry_at(uint64_t position) const;
  void copy_out(uint64_t position, MutableBytes to) const;
  void copy_in(Bytes from);
  void drop_oldest();

  HistoryState& state_;
  uint8_t* bytes_;
  Mutex mutex_;
  Condition room_;
  uint64_t keep_from_ = kKeepNothing;
  size_t reserved_ = 0;
};

}  // namespace kymo::server
