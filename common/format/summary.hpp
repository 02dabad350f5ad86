// The specification of the `summary` chunk: what still holds of the events that have left a server's history.
//
// A summary describes all chunks of the history before the reader's next one. It is complete in itself, so a state,
// span, block, hold or wait that it does not list has ended, or is unknown. It may take several chunks in a row.
//
//   summary   uint flags, a SummaryHeader if they have kSummaryFirst, then SummaryRecords until the body ends
//
// A record is the latest event of one thing, with the number and text that it had in its block:
//
//   state             by the variable's name
//   span              by name and id
//   allocate, free    by the pool's name and the address
//   rejoin            by thread: its locks. The text has uint the system's id of the thread, text its name, and then
//                     records: an acquire or a share for each hold, oldest first, and perhaps a release and a wait.
//                     That release is the thread's last before the wait, and so names the mutex of a condition variable
//   release           by address: a thread released a lock that it did not hold, which ends earlier exclusive holds
//
// Blocks leave the history in the order of encoding, which is not quite that of time. So a free or a span's end is
// listed for as long as the event that it undoes may still follow in a block.
#pragma once

#include "common/base/bytes.hpp"
#include "common/base/time.hpp"
#include "common/format/chunk.hpp"

namespace kymo {

constexpr uint32_t kSummaryFirst = 1;
constexpr uint32_t kSummaryLast = 2;

/// The kinds of thing that a summary has. Counters include signals, and are sent as `last_values`.
enum class SummaryTopic : uint8_t { counters, states, locks, spans, blocks };
constexpr size_t kSummaryTopics = 5;

constexpr SummaryTopic topic_of(Symbol symbol) {
  switch (kind_of(symbol)) {
    case EventKind::state: return SummaryTopic::states;
    case EventKind::rejoin:
    case EventKind::release: return SummaryTopic::locks;
    case EventKind::span: return SummaryTopic::spans;
    case EventKind::allocate:
    case EventKind::free: return SummaryTopic::blocks;
    default: return SummaryTopic::counters;
  }
}

struct SummaryHeader {
  /// What one topic has had no room for, since the process started.
  struct LeftOut {
    uint64_t count = 0;
    uint64_t bytes = 0;  // of blocks
    uint32_t site = 0;   // of the latest of them
  };

  static constexpr size_t kMaxBytes = (5 + 3 * kSummaryTopics) * kMaxVarintBytes;

  Nanos complete_until = 0;    // no block that follows has an earlier event
  Nanos paused_at = 0;         // the time of the latest `pause` chunk that the reader has missed, or 0
  bool is_incomplete = false;  // the summary is switched off, or has run out of memory
  bool lacks_blocks = false;   // it does not follow live memory
  std::array<LeftOut, kSummaryTopics> left_out{};

  void write(auto& out) const {
    for (const Nanos time : {complete_until, paused_at}) out.put_int(time);
    for (const bool flag : {is_incomplete, lacks_blocks}) out.put_uint(flag);
    out.put_uint(left_out.size());
    for (const LeftOut& each : left_out) {
      for (const uint64_t number : {each.count, each.bytes, uint64_t{each.site}}) out.put_uint(number);
    }
  }
  static SummaryHeader read(ByteReader& in) {
    SummaryHeader header{in.get_time(), in.get_time(), in.get_uint() != 0, in.get_uint() != 0};
    for (size_t topic = 0, count = in.get_count(); topic < count; ++topic) {
      const LeftOut each{in.get_uint(), in.get_uint(), in.get_uint32(kMaxSites)};
      if (topic < kSummaryTopics) header.left_out[topic] = each;
    }
    return header;
  }
};

/// Appends a summary that says that nothing is known.
template <typename Out>
void put_unknown_summary(Out& out) {
  put_chunk(out, ChunkKind::summary, [](Out& body) {
    body.put_uint(kSummaryFirst | kSummaryLast);
    SummaryHeader{.is_incomplete = true}.write(body);
  });
}

/// The time and the number are stored as differences from those of the previous record in the same chunk or text.
struct SummaryRecord {
  static constexpr size_t kMaxBytesBesideText = 5 + 5 + 5 + 2 * kMaxVarintBytes + 3;

  Symbol symbol = 0;
  Nanos time = 0;
  int64_t number = 0;
  std::string_view text;
  uint32_t thread = 0;
  uint32_t zone = 0;       // of an allocation: the site of the thread's innermost zone, or 0
  bool is_missed = false;  // the event was in a block that this reader did not get

  void write(auto& out, const SummaryRecord& previous) const {
    out.put_uint(symbol);
    out.put_uint(uint64_t{thread} << 1U | (is_missed ? 1U : 0U));
    out.put_uint(zone);
    out.put_int(time - previous.time);
    out.put_int(static_cast<int64_t>(static_cast<uint64_t>(number) - static_cast<uint64_t>(previous.number)));
    out.put_text(text);
  }
  static SummaryRecord read(ByteReader& in, const SummaryRecord& previous) {
    SummaryRecord record{in.get_uint32()};
    const uint32_t thread_and_flag = in.get_uint32();
    record.thread = thread_and_flag >> 1U;
    record.is_missed = (thread_and_flag & 1U) != 0;
    record.zone = in.get_uint32(kMaxSites);
    record.time = in.get_time(previous.time);
    record.number = static_cast<int64_t>(static_cast<uint64_t>(previous.number) + static_cast<uint64_t>(in.get_int()));
    record.text = in.get_text();
    if (record.text.size() > kMaxTextBytes) in.fail();
    return record;
  }

  /// Whether the record only undoes an earlier event: a free, a span's end, or a thread that has no locks any more.
  [[nodiscard]] bool is_end() const {
    const EventKind kind = kind_of(symbol);
    if (kind == EventKind::span) return text.empty() || text[0] != static_cast<char>(Phase::begin);
    return kind == EventKind::free || (kind == EventKind::rejoin && text.empty());
  }
};

}  // namespace kymo
