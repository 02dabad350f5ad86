// A block's digest: the events in it whose effect outlasts it. The digest lies behind its block in the history, is
// never sent, and is folded into the summary when the block leaves.
//
// The encoder makes it while it has the events at hand. Decoding a block as it leaves would cost nearly as much as
// encoding it did, also for the zones around a single lock, and would do so under the history's lock. Most blocks have
// no digest, and a lock or an address that is used a thousand times in a block has one record at most.
//
//   digest   uint the unpacked size, then an LZ4 block of SummaryRecords
#pragma once

#include <optional>

#include "server/encode/summary/event_table.hpp"

namespace kymo::server {

class Digest {
 public:
  /// Takes one of the thread's events, in order: a counter, signal, state, span, allocation, free or extension, or one
  /// of the records of locks that summary.hpp describes.
  void add(const SummaryRecord& record, Sites& sites);

  /// Appends the digest to `out`, unless it is empty, and starts the next. If there was no room or memory for it, what
  /// is appended does not `unpack`.
  void finish(uint32_t thread, Sites& sites, MutableBytes scratch, ByteWriter& out);

  /// Returns the records of a digest, which then lie in `storage`.
  static std::optional<Bytes> unpack(Bytes digest, Storage<uint8_t>& storage);

 private:
  void put(const SummaryRecord& record, Sites& sites);
  void finish_resize(Sites& sites);
  bool pack(uint32_t thread, MutableBytes scratch, ByteWriter& out) const;

  EventTable table_;
  SummaryRecord resize_;  // the free that a realloc under way amounts to, or none if its symbol is 0
  bool has_failed_ = false;
};

}  // namespace kymo::server
