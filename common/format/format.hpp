// The specification of Kymo's stream. A capture file is streams plus an index (docs/format.md).
//
// Terms
//   stream      everything that one process sends: a preamble, then chunks
//   site        a place in the source: name, function, file, line, colour, unit. Ids count from 1 in each stream
//   block       one thread's events for a span of time, in columns
//   checkpoint  a block that also carries its thread's name and whole stack; a reader can start at any of them
//
// Fixed-size integers are little-endian. `uint` is an unsigned LEB128 varint, `int` a zigzag one, and `text` a uint
// length followed by that many bytes, which need not be valid UTF-8. Times are nanoseconds of the machine's
// CLOCK_MONOTONIC_RAW, without the offset of any time namespace.
// A reader skips chunk kinds and event kinds that it does not know, and fields after the ones that it knows.
//
//   stream   | Preamble | ChunkHeader | body | ChunkHeader | body | ...
//
// Conversation
//   client -> server   Preamble, hello; later perhaps clock_query, parameter, and finish
//   server -> client   Preamble, then refusal, or: process, sites, last_values, summary, blocks and the rest, end
//   A launched process connects out, sends Preamble and hello itself, and goes straight on with process. With its
//   first byte it passes the descriptor of its mapping (server/record/arena.hpp), if it has one.
//   A process that calls a recorder also sends Preamble and hello first, with its start time as its place. The recorder
//   then acts as any client, or sends Preamble and refusal.
//
// The history's chunks (blocks, lost, pause, and observations with a sequence number) are numbered in the order of
// sending. A client whose connection broke gives the place that it had reached in its next hello, and the stream goes
// on there. A reader that joins late gets last_values and a summary before its first block, and again after each gap.
//
// Chunk bodies
//   hello        uint lossless, text token, the ObserveOptions of observation.hpp, uint a random number that names the
//                client, and its place: int the process's start time or 0, uint chunks, uint events; uint 1 if the
//                server is to hold its history back until a clock_query asks for it
//   clock_query  int the client's time, uint 1 to go on holding the history back, so that the next query finds the
//                connection idle. A server holds it for at most kLongestHold
//   clock_answer the query's two fields, int the server's times when it got the query and when it answered. It may come
//                between any two chunks, and is no part of the stream. Release 0.1.0 sends none
//   refusal      text reason
//   finish       (empty) asks for everything recorded so far, then end
//   parameter    text name, int value: changes one of the program's parameters. The program records each as a counter
//                whose unit is one of kParameterUnits
//   process      uint pid, int start time, int Unix time at that moment, text name, text host, text boot, uint
//                MPI rank + 1 or 0. A pid of 0 is a watcher, which observes other processes from outside. The boot is
//                the kernel's boot id, or kUnknownBoot, and is empty or missing if clock queries get no answer
//   sites        until the body ends: uint id, uint line, uint colour, text name, text function, text file, text unit,
//                text module, uint address. The last two place a site in machine code, as observation.hpp says.
//                A counter's site may have a style as its function; see chart_style.hpp
//   last_values  until the body ends: uint symbol, int time, int number; of counters and signals that have left the
//                history. A signal's number is that of a counter_real. Release 0.1.0 sends no signals, but states,
//                whose number is a site that has the value as its name
//   summary      what else still holds of the events that have left the history; see summary.hpp
//   pause        int time from which nothing was recorded for a while
//   gap          uint events that this reader missed, uint chunks that the history has had before its next one
//   place        uint chunks and uint events that the history has had before its next chunk
//   lost         uint events that the program found no room for
//   bookmark     int time, text title; in a snapshot, the hitch. One of a suspend, or of a change in the cycle counter,
//                goes on with int the earliest time at which that can have been. Those of one title whose spans of
//                time overlap are the same
//   progress     int time up to which every thread is complete
//   observations uint sequence, int time up to which they are complete, then `packed` Observations until their end.
//                A sequence number of 0 stands outside the sequence
//   end          int time, uint Ending, int the signal or the exit status, or -1
//   block        uint thread, uint sequence, uint flags, int start time, int duration, uint start depth,
//                uint events, uint program events, then `packed` columns
//
//   packed       uint Codec, uint unpacked size, compressed bytes to the end of the body
//
// Block columns, once unpacked
//   checkpoint   text: (empty unless flagged) uint system thread id, text thread name, and for each open zone from the
//                outermost in: uint symbol, uint colour, int begin time less the previous one, and for a begin_named
//                its text
//   palette      uint count, then a uint symbol each. A symbol is site << 8 | EventKind
//   symbols      one palette index an event, in byte planes: one plane, or two when the palette has over 256 entries
//   times        uint planes, then that many byte planes of each event's distance from the one before it (the first
//                from the start time), least significant plane first
//   attributes   for each symbol of the palette that `is_attribute`: a text with the payloads of its events
//   payloads     for each other event in turn, an int if its kind has kHasNumber, then a text if it has kHasText.
//                See `has_address`, `is_stepped` and `may_repeat`
//
//   plane        a byte for each event. One that the flags call sparse has instead: uint its usual value, a bit for
//                each event that has another (in 64-bit words, least significant first), and a byte for each of those
//
// A thread's blocks have consecutive sequence numbers, and each starts where the one before it ended. Events in a block
// are properly nested: the writer repairs what the program got wrong, and says so with `problem` events. What spans
// threads (locks, states, tasks, spans, flows and memory) is only recorded; the client puts it in order and repairs it.
//
//   path         the rest of a text: a uint site for each frame from the outermost in, or 0 where the stack was cut.
//                Those sites are places in machine code, and have kFrameUnit
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kymo {

static_assert(std::endian::native == std::endian::little);

/// The latest version, which only a capture whose machines' times are mapped by `clock` chunks needs. Streams and all
/// other captures have the first, so that release 0.1.0 reads them.
constexpr uint32_t kFormatVersion = 2;
constexpr uint32_t kFirstFormatVersion = 1;

struct Preamble {
  std::array<uint8_t, 8> magic{0x89, 'K', 'Y', 'M', 'O', '\r', '\n', 0x1a};
  uint32_t version = kFirstFormatVersion;
  uint32_t flags = 0;
};
static_assert(sizeof(Preamble) == 16);

/// A flag of the preamble: a client wrote the file, and has made tracks of its observations.
constexpr uint32_t kHasTracks = 1;
/// A flag of the preamble: the capture was imported, cut or merged, so its derived chunks cannot be derived again.
constexpr uint32_t kIsAssembled = 2;

enum class ChunkKind : uint8_t {
  hello = 1,
  refusal = 2,
  finish = 3,
  parameter = 4,
  clock_query = 5,
  clock_answer = 6,

  process = 16,
  sites = 17,
  block = 18,
  last_values = 19,
  gap = 20,
  progress = 21,
  end = 22,
  observations = 23,
  place = 24,
  lost = 25,
  bookmark = 26,
  summary = 27,
  pause = 28,

  // Only a client writes these; docs/format.md has their bodies.
  annotations = 64,  // belongs to no stream
  symbols = 65,
  track = 66,
  remark = 67,
  origin = 68,
  attachment = 69,  // belongs to no stream
  source = 70,
  clock = 71,  // belongs to no stream

  // From here on, kinds are the index. Only a client writes them, and all can be rebuilt from the kinds above.
  zone_node = 128,
  point_node = 129,
  points = 130,
  manifest = 131,
  footer = 132,
};

constexpr bool is_index(ChunkKind kind) {
  return kind >= ChunkKind::zone_node;
}

constexpr uint16_t kChunkMagic = 0xC94B;

struct ChunkHeader {
  uint16_t magic = kChunkMagic;  // lets a reader find the next chunk after damage
  ChunkKind kind{};
  uint8_t flags = 0;
  uint32_t stream = 0;    // 0 from a server; a capture numbers its streams from 0
  uint32_t size = 0;      // of the body
  uint32_t checksum = 0;  // low half of the body's XXH3-64, seeded with this header's first eight bytes
};
static_assert(sizeof(ChunkHeader) == 16);

/// A flag of a chunk: a client derived it from the stream's other chunks, and can do so again.
constexpr uint8_t kDerived = 1;

/// An LZ4 block, or a zstd frame, which only a client writes. Neither unpacks to over kBestPackingRatio times its size.
enum class Codec : uint8_t { lz4 = 1, zstd = 2 };
constexpr uint64_t kBestPackingRatio = 255;

/// The reason in the `refusal` of a hello that had no token.
constexpr const char* kNeedsToken = "it needs a token";

/// Why a stream ended. A stream with no end chunk is `dropped`.
enum class Ending : uint8_t {
  none = 0,
  exited = 1,
  server_stopped = 2,
  client_stopped = 3,
  dropped = 4,
  killed = 5,    // by a signal
  quit = 6,      // it ended without running its destructors, as by _exit
  replaced = 7,  // by exec
};

constexpr uint32_t kBlockCheckpoint = 1;
constexpr uint32_t kBlockThreadEnded = 2;
constexpr uint32_t kBlockOfHandlers = 4;     // the zones of a thread's signal handlers, under that thread's system id
constexpr uint32_t kBlockSparseSymbols = 8;  // the first plane of the symbols is sparse
constexpr uint32_t kBlockSparseTimes = 16;   // so is that of the times; the next seven bits are for their other planes

constexpr uint8_t kHasNumber = 0x40;
constexpr uint8_t kHasText = 0x80;

/// Added to the kind of an event that belongs to the task which its thread is running, and so to none of the thread's
/// zones. Such a begin or end may also have kOfScope, and the end then has its begin's site.
constexpr uint8_t kInTask = 0x10;
constexpr uint8_t kOfScope = 0x20;

enum class EventKind : uint8_t {
  begin = 1,
  end = 2,  // of the innermost zone; has no site
  frame = 3,
  cut = 4,     // recording was paused: every open zone stops here, unfinished
  rejoin = 5,  // the thread's locks and task may have changed unseen before this

  zone_color = kHasNumber | 1,  // these three describe the innermost zone
  zone_number = kHasNumber | 2,
  zone_text = kHasText | 2,
  zone_amount = kHasNumber | 7,  // adds from 0 to kMaxAmount of the metric that its site names to the innermost zone

  // Attributes of the innermost zone; see attribute.hpp. An integer has the time of the event before it.
  attribute_integer = kHasNumber,
  attribute_text = kHasText | 4,
  attribute_real = kHasText | 5,     // the 8 bytes of a double
  attribute_boolean = kHasText | 6,  // one byte

  counter_integer = kHasNumber | 3,
  counter_real = kHasNumber | 4,  // the double's bytes, reversed so that round values are short
  overhead = kHasNumber | 5,      // the thread worked or waited for the profiler, for this long until now
  problem = kHasNumber | 6,       // a Problem; the site, if any, is that of the zone concerned

  begin_named = kHasText | 1,
  // Renames the innermost zone. A reader turns that zone's begin into a begin_named and drops this event. If the begin
  // is in an earlier block, this event reads as a zone_text.
  zone_name = kHasText | 7,
  message = kHasNumber | kHasText | 1,  // the number is a colour

  // The number is a lock's address. The site has its name, and as unit its kind, such as "mutex" or "condition".
  acquire = kHasNumber | 10,
  share = kHasNumber | 11,
  release = kHasNumber | 12,
  notify = kHasNumber | kHasText | 3,
  wait = kHasNumber | kHasText | 4,  // uint KYMO_WAIT_ flags, uint the system's id of a thread to join, uint the least
                                     // length for which the path counts, and perhaps a path
  waited = kHasNumber | 13,          // the thread's wait is over, and this is its length
  idled = kHasNumber | 14,           // the same, of a wait with KYMO_WAIT_IDLE

  // The number is a block's address, and the site names its pool.
  allocate = kHasNumber | kHasText | 5,  // uint bytes, uint how many blocks it stands for, and perhaps a path
  free = kHasNumber | 15,

  state = kHasText | 3,  // the site's unit, if it has one, is the variable's neutral value

  // The number is the program's own time for it, or 0.
  digital = kHasNumber | kHasText | 6,  // these two have the 8 bytes of a double
  analog = kHasNumber | kHasText | 7,
  packet = kHasNumber | kHasText | 8,  // see also image.hpp

  // The number is an id, and the text starts with a uint Phase.
  span = kHasNumber | kHasText | 9,
  flow = kHasNumber | kHasText | 10,
  task = kHasNumber | kHasText | 11,  // then uint how often the task has been entered, and uint the core

  // Every later kind of event is an extension. The number is an Extension, and the text has its fields. A reader skips
  // those that it does not know.
  extension = kHasNumber | kHasText | 15,

  // In derived tracks.
  position = kHasNumber | 9,              // the open zone at this depth is now at the line and address of this site
  migration = kHasNumber | 8,             // the thread runs on another core than the one with this number
  interrupt = kHasNumber | kHasText | 2,  // of that name, for this long until now
  link = kHasNumber | kHasText | 12,      // the text is a CausalLink
  repair = kHasNumber | kHasText | 13,    // a Problem; uint the index of its track, int its time
};

enum class Extension : uint8_t {
  // Around a realloc, which may give a block's address to another thread before it returns. The site names the pool.
  resize = 1,   // uint the address. The block counts as freed at the thread's next event in any pool
  resized = 2,  // uint 1 if the realloc has failed, so that the block stays. Left out if an allocation follows

  // Of tracks with a clock of their own. gpu_events.hpp has their fields.
  gpu_clock = 3,
  gpu_submit = 4,
  gpu_zone = 5,
  gpu_complete = 6,
  gpu_fault = 7,
  gpu_wait = 8,
  gpu_waited = 9,

  stack = 10,  // uint the signal that is about to end the process, or 0, and a path: the thread's call stack

  // attribute.hpp has their fields.
  span_attribute = 11,
  task_attribute = 12,
  message_attribute = 13,  // of the thread's next message

  discard = 14,  // all blocks of the pool that the site names are freed
};

/// A task is entered by `begin`, left by `step`, and gone at `end`.
enum class Phase : uint8_t { begin, step, end, ready };

constexpr std::string_view kFrameUnit = "frame";
/// By the KYMO_PARAMETER_ constants: a number, a switch that is 0 or 1, and a trigger that counts its presses.
inline constexpr std::array kParameterUnits{"(parameter)", "(switch)", "(trigger)"};
/// The name that stands for all names past a limit.
constexpr const char* kOverflowName = "(too many names)";

constexpr int64_t kMaxAmount = int64_t{1} << 40;

/// Bad data, counted and shown. The first kinds are the program's, and the rest are the capture's.
enum class Problem : uint8_t {
  end_without_begin = 0,
  begin_without_end = 1,
  detail_without_zone = 2,
  too_deep = 3,
  text_shortened = 4,
  resumed = 5,  // the thread's first event after a kymo_pause
  no_room = 6,  // counts the events of `lost` chunks
  release_without_lock = 7,
  unknown_free = 8,
  reused_address = 9,
  end_without_span = 10,
  reused_id = 11,
  task_entered_twice = 12,
  end_without_flow = 13,
  bad_own_time = 14,
  too_many_at_once = 15,  // only in captures of 0.1.0; a remark now names the limit

  damaged_chunk = 16,
  cut_file = 17,
  too_many_names = 18,
  rebuilt_index = 19,
  // The capture exceeds a limit.
  long_name = 20,
  deep_block = 21,
  too_many_open_zones = 22,
  too_many_tracks = 23,
  too_many_streams = 24,
  too_many_series = 25,
  too_many_sites = 26,
  large_chunk = 27,
  too_many_mappings = 28,

  leaked_zones = 29,  // the program's: a `cut` follows, since begins without ends have filled the stack
  late_name = 30,
  unknown = 31,

  // Of tracks with a clock of their own. The first six are in the order of the KYMO_FAULT_ constants.
  gpu_no_timestamps = 32,
  gpu_lost = 33,
  gpu_queries_full = 34,
  gpu_disjoint = 35,
  gpu_backwards = 36,
  gpu_not_timed = 37,
  gpu_wrapped = 38,
  gpu_moved = 39,
};
constexpr size_t kProblemKinds = 48;

using Symbol = uint32_t;

constexpr Symbol make_symbol(EventKind kind, uint32_t site = 0) {
  return site << 8U | static_cast<uint8_t>(kind);
}
constexpr EventKind kind_of(Symbol symbol) {
  return static_cast<EventKind>(symbol & 0xffU);
}
constexpr EventKind plain_kind_of(Symbol symbol) {
  return kind_of(symbol & ~Symbol{kInTask | kOfScope});
}
constexpr uint32_t site_of(Symbol symbol) {
  return symbol >> 8U;
}
constexpr bool has_payload(Symbol symbol) {
  return (symbol & (kHasNumber | kHasText)) != 0;
}

constexpr bool is_attribute(EventKind kind) {
  return kind == EventKind::attribute_integer ||
         (kind >= EventKind::attribute_text && kind <= EventKind::attribute_boolean);
}

/// Whether the event gives the innermost zone an attribute, a text or a number.
constexpr bool is_detail(EventKind kind) {
  return kind == EventKind::zone_number || kind == EventKind::zone_text || is_attribute(kind);
}

/// Whether the event's number is an address, which is stored as the distance from the previous address in the block.
constexpr bool has_address(Symbol symbol) {
  using enum EventKind;
  const EventKind kind = plain_kind_of(symbol);
  return kind == acquire || kind == share || kind == release || kind == allocate || kind == free;
}

/// Whether the event's number is stored as the difference from the block's previous event with the same symbol.
constexpr bool is_stepped(Symbol symbol) {
  return kind_of(symbol) == EventKind::counter_integer || kind_of(symbol) == EventKind::attribute_integer;
}

/// Whether the event's text is stored only once per block. Such a text starts with a uint code instead of its length.
/// An even code is twice the length, and the bytes follow. The code 2n + 1 repeats the nth text, from 0, that the block
/// has stored with an even code, which must be no longer than kMaxRepeatedBytes.
constexpr bool may_repeat(Symbol symbol) {
  return (symbol & (kHasNumber | kHasText)) == kHasText;
}
constexpr size_t kMaxRepeatedBytes = 255;

constexpr int64_t pack_real(double value) {
  return static_cast<int64_t>(__builtin_bswap64(std::bit_cast<uint64_t>(value)));
}
constexpr double unpack_real(int64_t number) {
  return std::bit_cast<double>(__builtin_bswap64(static_cast<uint64_t>(number)));
}

// Colours are 0xRRGGBB; 0 means that the colour follows from the name.

constexpr size_t kMaxStreamChunkBytes = size_t{16} << 20U;
constexpr size_t kMaxIndexChunkBytes = size_t{512} << 20U;
constexpr uint32_t kMaxBlockEvents = 16384;
constexpr uint32_t kMaxDepth = 262144;
constexpr uint32_t kMaxSites = 1U << 20U;  // higher ids are those of derived sites
constexpr uint32_t kMaxSiteId = (1U << 22U) - 1;
constexpr size_t kMaxTextBytes = 16384;
constexpr size_t kMaxTokenBytes = 256;

// Limits for a whole capture.
constexpr uint32_t kMaxStreams = 1U << 18U;
constexpr uint32_t kMaxTracks = 1U << 20U;  // threads, and what is derived for threads, cores and processes
constexpr uint32_t kMaxSeries = 1U << 20U;
constexpr uint32_t kMaxOpenZones = 1U << 21U;  // at one moment, on all threads

}  // namespace kymo
