// The records that the kernel writes to perf rings, as perf_event_open(2) has them. No system call is made here.
#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <utility>

#include "common/format/observation.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {

/// Every event's samples start with these, and its other records end with the first two.
constexpr uint64_t kCommonFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
/// PERF_FORMAT_LOST, which the kernel and its headers lack before Linux 6.0. An event's value is then followed by the
/// number of its records for which the ring had no room, with those of the events that were inherited from it.
constexpr uint64_t kFormatLost = 1U << 4U;

/// One core's ring of one event.
struct RecordRing {
  uint32_t core = 0;
  uint32_t code = 0;    // of its samples
  uint64_t fields = 0;  // its sample_type
  uint32_t registers = 0;
  perf_event_mmap_page* control = nullptr;
  Bytes data;                    // its size is a power of two
  bool has_loss_counts = false;  // its events have kFormatLost
};

/// Counts each record that a ring has lost once, though the kernel tells of it twice: at once in its event's count, and
/// in a PERF_RECORD_LOST if the ring ever gets another record.
class LossCount {
 public:
  // These return how many losses are new.
  /// Takes the number in a PERF_RECORD_LOST.
  uint64_t add_record(uint64_t lost) { return raise_to(in_records_ += lost); }
  /// Takes the sum of the counts of the ring's events.
  uint64_t raise_to(uint64_t total) { return total > known_ ? total - std::exchange(known_, total) : 0; }

 private:
  uint64_t in_records_ = 0;
  uint64_t known_ = 0;
};

/// An observation, and what must still be worked on to finish it. All of it points into the record.
struct Record {
  Observation observation;
  /// With any but `none`, the observation has no kind, and its code is that of the ring.
  enum class Throttle : uint8_t { none, begin, end } throttle = Throttle::none;
  // A mapping, whose text is only a path so far.
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  uint64_t device = 0;
  uint64_t inode = 0;
  // A sample.
  std::span<const uint64_t> chain;  // with the kernel's context markers
  Bytes raw;
  std::span<const uint64_t> registers;  // empty unless it was taken in a 64-bit program
  Bytes stack;
  bool is_in_kernel = false;  // by a timer, which has no chain

  [[nodiscard]] CodeRange code() const { return {start, end, offset, observation.text, device, inode}; }
};

/// Parses one record. Returns none if the record is damaged, or of no use. `bytes` must be aligned as in a ring.
std::optional<Record> parse_record(Bytes bytes, const RecordRing& ring);

/// Merges rings, each of which is only nearly in order.
class RecordOrder {
 public:
  RecordOrder() = default;
  ~RecordOrder() { whole_.release(); }
  RecordOrder(const RecordOrder&) = delete;
  RecordOrder& operator=(const RecordOrder&) = delete;

  /// Visits each ring's records up to its first after `until`, all in order of time, and frees their room.
  /// Where a ring was full, it also visits an `overflow` with the ring's code.
  void drain(std::span<const RecordRing> rings, Nanos until, Callback<const Record&> visit);

 private:
  struct Entry {
    Nanos time;
    uint32_t ring;
    uint64_t position;
    Nanos lost_until = 0;  // if set, the entry is no record but an overflow
  };

  uint64_t scan(const RecordRing& ring, uint32_t index, Nanos until);
  Bytes record_at(const RecordRing& ring, uint64_t position);

  List<Entry> entries_;
  List<uint64_t> tails_;
  Nanos last_until_ = kStartOfTime;
  Nanos last_drain_ = kStartOfTime;  // when its room was freed
  Storage<uint8_t> whole_;           // a copy of a record that wraps round the end of its ring
};

}  // namespace kymo::sources
