// The summary: what still holds of the events that have left the history. A reader that joins late, or has had a gap,
// gets it before its next block. common/format/summary.hpp specifies what is sent.
#pragma once

#include "server/api/settings.hpp"
#include "server/encode/summary/event_table.hpp"

namespace kymo::server {

/// It takes memory as it fills, up to a limit. There the topic that takes most room sheds its least important events:
/// the smallest blocks, or else those that came first. The history's lock guards it.
class Summary {
 public:
  /// With a limit of 0 it keeps nothing, and tells readers so.
  Summary(Sites& sites, const SummaryLimits& limits) : sites_(sites), limits_(limits) {}

  [[nodiscard]] bool is_on() const { return limits_.bytes != 0; }
  [[nodiscard]] bool has_blocks() const { return limits_.has_blocks; }

  // These take what leaves the history, in order. `chunk` is its number there.

  /// All events before `time` have left.
  void note_complete_until(Nanos time) { header_.complete_until = time; }
  /// `end` is the time at which the digest's block ends.
  void fold(Bytes digest, uint64_t chunk, Nanos end);
  /// Whatever was open at a pause may have ended unseen.
  void fold_pause(Nanos time, uint64_t chunk);
  /// For a digest that could not be read: any of the earlier events may have been undone.
  void lose(Nanos end);
  void clear();

  /// The most that `write` writes.
  [[nodiscard]] size_t bound() const;
  /// Writes `last_values` and `summary` chunks, for a reader that has had the history's chunks before `missed_from`.
  void write(ByteWriter& out, uint64_t missed_from) const;

 private:
  using Event = EventTable::Event;

  [[nodiscard]] bool is_needed(const SummaryRecord& record) const;
  void put(uint64_t key, const SummaryRecord& record, uint64_t chunk);
  void discard(uint64_t pool, Nanos time);
  [[nodiscard]] bool is_discarded(const SummaryRecord& allocation) const;
  void make_room();
  void shed();
  void leave_out(const SummaryRecord& record);

  Sites& sites_;
  SummaryLimits limits_;
  mutable EventTable table_;  // which caches the hashes of names
  Storage<uint8_t> unpacked_;
  std::array<std::pair<uint64_t, SummaryRecord>, 32> batch_;  // for `fold`, which may run on a small stack
  std::array<std::pair<uint64_t, Nanos>, 256> discards_{};  // for some pools, the key of address 0 and the latest time
  size_t discard_count_ = 0;
  SummaryHeader header_;
  uint64_t pause_chunk_ = 0;
  Nanos forgotten_until_ = kStartOfTime;  // of the events up to then, only counters are kept
  Nanos ends_shed_until_ = kStartOfTime;  // a begin or an allocation up to then may have been undone
};

}  // namespace kymo::server
