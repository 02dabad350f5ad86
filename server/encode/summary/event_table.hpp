// A hash table of the latest event of each counter, state, span, memory block and thread. Both the digest of one block
// and the summary of the whole past are such a table.
#pragma once

#include "common/base/plain.hpp"
#include "common/format/summary.hpp"
#include "server/record/sites.hpp"

namespace kymo::server {

/// The events lie one after another with their texts, in the order in which their keys first came. The table grows only
/// when its owner says so.
class EventTable {
 public:
  struct Event {
    uint64_t key;
    Nanos time;
    int64_t number;
    uint64_t chunk;  // the number of its block in the history
    Symbol symbol;   // 0 once it has been replaced by an event with a longer text
    uint32_t thread;
    uint32_t zone;
    uint16_t text_size;
    uint16_t text_room;

    [[nodiscard]] size_t bytes() const { return sizeof(Event) + text_room; }
    [[nodiscard]] SummaryRecord record() const {
      return {symbol, time, number, {reinterpret_cast<const char*>(this + 1), text_size}, thread, zone};
    }
  };
  static_assert(sizeof(Event) >= SummaryRecord::kMaxBytesBesideText && kMaxTextBytes < UINT16_MAX - 8);

  /// The key of the thing that the record is about. The table must have grown once.
  uint64_t key_of(const SummaryRecord& record, Sites& sites);
  /// Stores the record, unless the table has a later event with that key. Returns false when there is no room.
  bool put(uint64_t key, const SummaryRecord& record, uint64_t chunk);

  // A `put` into a large table misses the cache twice. Calling these in turn for several keys overlaps the misses.
  void prefetch_slot(uint64_t key) const { __builtin_prefetch(&slots_[home_of(key)]); }
  void prefetch_event(uint64_t key) const { __builtin_prefetch(events_.data() + slots_[home_of(key)]); }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (size_t offset = 0; offset != used_; offset += at(offset).bytes()) {
      if (at(offset).symbol != 0) visit(std::as_const(at(offset)));
    }
  }

  /// Removes the other events, and frees their room.
  template <typename Keeps>
  void keep_if(const Keeps& keeps) {
    size_t kept = 0;
    for (size_t offset = 0, bytes = 0; offset != used_; offset += bytes) {
      const Event& event = at(offset);
      bytes = event.bytes();
      if (event.symbol == 0 || !keeps(event)) continue;
      std::memmove(&events_[kept], &event, bytes);
      kept += bytes;
    }
    used_ = kept;
    index_all();
  }

  /// Doubles the room, up to `most_bytes`. Returns false at that limit, or when there is no memory.
  bool grow(size_t most_bytes);
  /// Takes time in proportion to the events, and not to the room.
  void clear();

  [[nodiscard]] size_t used() const { return used_; }
  [[nodiscard]] size_t capacity() const { return events_.capacity(); }

 private:
  struct NameHash {
    uint32_t site;  // 0 while free
    uint64_t hash;
  };

  [[nodiscard]] Event& at(size_t offset) const { return *reinterpret_cast<Event*>(&events_[offset]); }
  [[nodiscard]] size_t home_of(uint64_t key) const { return key * 0x9E3779B97F4A7C15U >> hash_shift_; }
  /// The slot that has this key, or the free one where it belongs.
  [[nodiscard]] uint32_t& slot_of(uint64_t key) const;
  uint64_t hash_of_name(uint32_t site, Sites& sites);
  void index_all();

  Storage<uint8_t> events_;
  size_t used_ = 0;
  Storage<uint32_t> slots_;  // an event's offset plus 1, or 0; their number is a power of two
  unsigned hash_shift_ = 0;  // leaves as many bits as the index of a slot has
  Storage<NameHash> names_;  // a cache, since a look-up in the sites takes a lock
};

}  // namespace kymo::server
