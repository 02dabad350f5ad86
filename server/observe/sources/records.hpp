// The records that the kernel writes to perf rings, as perf_event_open(2) has them. No system call is made here.
#pragma once

#include <linux/perf_event.h>

#include <optional>

#include "common/format/observation.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {

/// Every event's samples start with these, and its other records end with the first two.
constexpr uint64_t kCommonFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;

/// One core's ring of one event.
struct RecordRing {
  uint32_t core = 0;
  uint32_t code = 0;    // of its samples
  uint64_t fields = 0;  // its sample_type
  uint32_t registers = 0;
  perf_event_mmap_page* control = nullptr;
  Bytes data;  // its size is a power of two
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
