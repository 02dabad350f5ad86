// The one mapping that holds all that the server has recorded. Everything in it refers to the rest by offset, so
// another process that maps it can read it. Only what is in use takes address space: see `map_until`. That matters
// because the program's limits on address space and locked memory count what is mapped. Under a launcher the mapping is
// a memfd, which outlives the process.
//
//   | Arena: header, clock, lanes, own pages, sites, observation queue, pool pages | history |
//
// A lane is one thread's chain of pages. The thread writes at the lane's cursor; when a page is full it seals it
// (`used`, then `next`) and moves to another. Whoever holds the lane's lock reads from `read_page` on, and frees the
// pages that it has finished. Cursors are addresses, as the inline code needs them; `address` turns them into offsets.
// The inline code's only thread-local state is a pointer to its lane's cursor and limit. So another thread can pause
// recording by changing the limit, and the cursor outlives the thread and can be read from outside.
//
// An event in a page is a 32-bit symbol, 64-bit ticks, a 64-bit number if its kind has one, and if it has a text, a
// 32-bit size and the bytes. Nothing is aligned. Kinds are those of format.hpp, and KYMO_SCOPED_ may be added to one.
// The inline path reads the cycle counter, stores 12 bytes and publishes the cursor with a release store. It needs no
// lock, system call or allocation.
//
// The process may be killed between any two stores, and a launcher then reads on from where the stream broke off. So
// every published event is at all times either in a chunk of the history, or after its lane's EncodePosition, and never
// both.
#pragma once

#include <kymo/kymo.h>

#include <array>
#include <atomic>

#include "common/base/time.hpp"
#include "common/format/format.hpp"
#include "server/observe/observation_queue.hpp"
#include "server/record/clock/state.hpp"

namespace kymo::server {

using Offset = uint32_t;  // from the start of the arena; 0 is none

/// Added to the kind of a function's begin and end, if the call is to be kept only when it lasts long enough.
constexpr Symbol kTentative = 0x10;

constexpr size_t kEventBytes = sizeof(Symbol) + sizeof(Ticks);
constexpr uint32_t kMaxLanes = 16384;
constexpr uint32_t kPoolPages = 256;
constexpr size_t kPoolPageBytes = size_t{64} << 10U;
constexpr size_t kOwnPageBytes = size_t{4} << 10U;
constexpr size_t kSiteBytes = size_t{64} << 20U;

struct alignas(64) Page {
  std::atomic<Offset> next;
  uint32_t used;
  uint32_t capacity;

  uint8_t* events() { return reinterpret_cast<uint8_t*>(this + 1); }
  uint8_t* end() { return events() + capacity; }
};

/// How far a lane has been encoded. A lane has two: the next is written before its block enters the history, and takes
/// over at the very store that puts the block there. Pages are freed only after that store, so each event is found
/// exactly once wherever SIGKILL strikes.
struct EncodePosition {
  static constexpr uint64_t kUnfinished = UINT64_MAX;

  uint64_t chunks;    // this record is valid once the history has had this many chunks
  uint64_t sequence;  // of the next block
  Nanos time;         // where that starts; for the first block, when the lane was opened
  uint32_t depth;
  uint32_t is_in_task;
  std::atomic<uint64_t> reading;  // the next event's Offset, and above that how many tentative begins are held back
};

struct alignas(128) Lane {
  // Written by the lane's thread; the limit also by whoever pauses or resumes.
  kymo_lane_v1 hot;
  Offset write_page;
  uint32_t epoch;   // how many pauses the thread has noticed
  bool notes_core;  // so its events go through the library
  bool is_for_interrupts;

  // Written under the lane's lock.
  alignas(64) Offset read_page;
  uint32_t read_position;
  uint32_t thread;  // 0 while the lane is free
  uint32_t system_thread;
  std::array<char, 64> name;
  std::array<EncodePosition, 2> encode_positions;  // by the lowest bit of their sequence
};

/// The header before each chunk in the history's ring. The chunk's digest (encode/summary/digest.hpp) follows the
/// chunk.
struct HistoryEntry {
  uint32_t size;
  uint32_t program_events;
  Nanos end;
  uint64_t number;
  Nanos complete_until;  // all events before this time are in earlier chunks
  uint32_t digest_size;
  uint32_t is_pause;

  [[nodiscard]] uint64_t bytes() const { return sizeof(HistoryEntry) + uint64_t{size} + digest_size; }
};

struct HistoryState {
  uint64_t capacity;
  uint64_t head;  // positions count all bytes ever written
  uint64_t tail;
  uint64_t head_chunks;  // is stored after `head`, and so may be one short
  uint64_t tail_chunks;
  uint64_t tail_events;  // program events before the tail
  Nanos horizon;         // the latest time that has left the history
};

struct Arena {
  /// Raise the low half with any change to this file's structures. A launcher drains only a layout that it knows.
  static constexpr uint64_t kLayout = 0x4b796d6f'00000004;

  uint64_t layout;
  uintptr_t address;
  Nanos min_duration;  // of a tentative zone that is kept
  HistoryState history;
  ClockState clock;

  std::atomic<uint64_t> lost_events;  // that found no room, and are not yet counted in the history
  std::atomic<uint32_t> lane_count;   // lanes that have ever been used
  std::atomic<uint32_t> site_bytes;
  std::atomic<uint32_t> site_count;

  std::array<Lane, kMaxLanes> lanes;
  alignas(4096) std::array<std::array<uint8_t, kOwnPageBytes>, kMaxLanes> own_pages;
  std::array<uint8_t, kSiteBytes> sites;  // SiteRecords, ready to send
  ObservationQueue observation_queue;
  alignas(4096) std::array<std::array<uint8_t, kPoolPageBytes>, kPoolPages> pool;

  /// Returns null when there is no room in the address space. With `shared`, it tries for a memfd, and sets that to the
  /// descriptor or to -1.
  static Arena* create(size_t history_bytes, int* shared);
  void destroy();

  /// The arrays above, in order. Each is mapped from its start on, as far as it is used.
  enum class Part { lanes, own_pages, sites, observation_queue, pool, history };
  /// Maps a part up to the address `end`. Returns false when there is no memory. Calls for one part must not overlap.
  [[nodiscard]] bool map_until(Part part, const void* end);
  size_t mapped_history_bytes();

  /// For a forked child: zeroed private memory replaces the arena, since a signal handler that forks returns into a
  /// write.
  void disown();

  uint8_t* base() { return reinterpret_cast<uint8_t*>(this); }
  uint8_t* history_bytes() { return reinterpret_cast<uint8_t*>(this + 1); }
  Page& page(Offset offset) { return *reinterpret_cast<Page*>(base() + offset); }
  Offset offset_of(const void* inside) { return static_cast<Offset>(static_cast<const uint8_t*>(inside) - base()); }
  bool is_in_pool(Offset offset) { return offset >= offset_of(&pool); }
};
static_assert(sizeof(Arena) == static_cast<Offset>(sizeof(Arena)));

}  // namespace kymo::server
