#include "client/record/recovery/arena_reader.hpp"

#include <algorithm>
#include <set>

#include "server/encode/thread_encoder.hpp"

namespace kymo::record {
namespace {

using namespace server;

constexpr size_t kBatchBytes = size_t{256} << 10U;

bool is_plausible(Nanos time) {
  return time >= 0 && time < kEndOfTime / 2;
}

/// The size of the events at the start that are whole, and of kinds that a thread writes.
size_t size_of_valid(Bytes events) {
  using enum EventKind;
  constexpr EventKind kKinds[] = {begin,        end,      frame,   cut,         zone_color, zone_number,
                                  zone_text,    overhead, problem, begin_named, message,    counter_integer,
                                  counter_real, acquire,  share,   release,     notify,     wait,
                                  waited,       allocate, free,    state,       digital,    analog,
                                  packet,       span,     flow,    task,        extension,  zone_name};
  size_t size = 0;
  for (ByteReader in(events); !in.done(); size = events.size() - in.rest().size()) {
    const Bytes head = in.get_bytes(kEventBytes);
    const Symbol symbol = in.ok() ? load<Symbol>(head.data()) & ~(KYMO_SCOPED_ | kTentative) : 0;
    if (std::ranges::count(kKinds, kind_of(symbol)) == 0 && !is_attribute(kind_of(symbol))) break;
    if ((symbol & kHasNumber) != 0) in.get_bytes(sizeof(int64_t));
    const Bytes length = in.get_bytes((symbol & kHasText) != 0 ? sizeof(uint32_t) : 0);
    if (!length.empty() && in.get_bytes(load<uint32_t>(length.data())).size() > kMaxTextBytes) break;
    if (!in.ok()) break;
  }
  return size;
}

struct PageSpan {
  uint64_t start = 0;
  size_t size = 0;  // 0 for no page
};

PageSpan page_around(uint64_t offset) {
  const auto within = [&](uint64_t first, size_t count, size_t size) {
    return offset - first < count * size ? PageSpan{offset - (offset - first) % size, size} : PageSpan{};
  };
  const PageSpan own = within(offsetof(Arena, own_pages), kMaxLanes, kOwnPageBytes);
  return own.size != 0 ? own : within(offsetof(Arena, pool), kPoolPages, kPoolPageBytes);
}

}  // namespace

class ArenaReader::Work {
 public:
  Work(File mapping, uint64_t chunks, uint64_t site_bytes, Nanos end_time)
      : mapping_(std::move(mapping)), end_time_(end_time), next_chunk_(chunks), next_site_byte_(site_bytes) {
    read(offsetof(Arena, history), history_);
    read(offsetof(Arena, clock), clock_state_);
    is_usable_ = is_whole && field<uint64_t>(offsetof(Arena, layout)) == Arena::kLayout &&
                 history_.capacity <= mapping_.size() - sizeof(Arena) && history_.capacity != 0 &&
                 history_.head - history_.tail <= history_.capacity && TickMap(clock_state_).is_sound();
    is_whole = is_usable_;
  }

  bool next(Buffer& out) {
    if (!is_usable_) return false;
    const auto has_room = [&] { return out.size() < kBatchBytes; };
    const auto site_bytes = std::min<uint64_t>(field<uint32_t>(offsetof(Arena, site_bytes)), kSiteBytes);
    while (has_room() && next_site_byte_ < site_bytes) put_sites(out, site_bytes);
    while (has_room() && history_.tail != history_.head) put_history(out);
    const uint32_t lanes = std::min(field<uint32_t>(offsetof(Arena, lane_count)), kMaxLanes);
    if (has_room() && !clock_) start_clock(out, lanes);
    while (has_room() && next_lane_ < lanes) put_lane(out, next_lane_++);
    if (!has_room()) return true;
    if (const auto lost = field<uint64_t>(offsetof(Arena, lost_events)))
      put_chunk(out, ChunkKind::lost, [&](Buffer& body) { body.put_uint(std::min<uint64_t>(lost, UINT32_MAX)); });
    return is_usable_ = false;
  }

  bool is_whole = true;

 private:
  template <typename T>
  void read(uint64_t offset, T& value) {
    is_whole &= mapping_.read_at(offset, {reinterpret_cast<uint8_t*>(&value), sizeof value});
  }

  template <typename T>
  T field(uint64_t offset) {
    T value{};
    read(offset, value);
    return value;
  }

  Bytes read_bytes(uint64_t offset, size_t size) {
    bytes_.resize(size);
    is_whole &= mapping_.read_at(offset, bytes_);
    return bytes_;
  }

  void put_sites(Buffer& out, uint64_t end) {
    const Bytes some =
        read_bytes(offsetof(Arena, sites) + next_site_byte_, std::min<uint64_t>(end - next_site_byte_, kBatchBytes));
    size_t size = 0;
    for (ByteReader in(some); SiteRecord::read(in).id != 0 && in.ok();) size = some.size() - in.rest().size();
    is_whole &= size != 0;
    next_site_byte_ = size != 0 ? next_site_byte_ + size : UINT64_MAX;
    put_chunk(out, ChunkKind::sites, [&](Buffer& body) { body.put_bytes(some.first(size)); });
  }

  Bytes read_ring(uint64_t position, size_t size) {
    const uint64_t start = position % history_.capacity;
    const size_t first = std::min<uint64_t>(size, history_.capacity - start);
    bytes_.resize(size);
    is_whole &= mapping_.read_at(sizeof(Arena) + start, MutableBytes(bytes_).first(first)) &&
                mapping_.read_at(sizeof(Arena), MutableBytes(bytes_).subspan(first));
    return bytes_;
  }

  void put_history(Buffer& out) {
    const auto entry = load<HistoryEntry>(read_ring(history_.tail, sizeof(HistoryEntry)).data());
    const uint64_t size = entry.bytes();
    if (entry.size < sizeof(ChunkHeader) || entry.size > kMaxStreamChunkBytes || size > history_.head - history_.tail) {
      is_whole = false;
      history_.tail = history_.head;
      return;
    }
    if (entry.number >= next_chunk_) {
      const Bytes bytes = read_ring(history_.tail + sizeof entry, entry.size);
      Chunk chunk;
      const bool is_good = parse_chunk(bytes, chunk) == ChunkCheck::ok && chunk.size() == bytes.size();
      // The summary has died with the process, so what ended in the missing chunks is unknown.
      if (is_good && entry.number != next_chunk_) put_unknown_summary(out);
      if (is_good) out.put_bytes(bytes);
      is_whole &= is_good && entry.number == next_chunk_;
      next_chunk_ = entry.number + 1;
    }
    history_.tail += size;
    history_.head_chunks = std::max(history_.head_chunks, entry.number + 1);
  }

  /// Gives `visit` the events that a thread has published, a page at a time, from the one at `offset` on.
  void visit_pages(uint64_t offset, uint64_t cursor, Callback<Bytes> visit) {
    for (;;) {
      // The next event of a full page is just beyond it.
      const PageSpan span = page_around(offset - 1);
      Page page{};
      if (span.size != 0) read(span.start, page);
      const uint64_t first = span.start + sizeof(Page);
      const uint64_t end = page.next != 0                                         ? first + page.used
                           : cursor >= offset && cursor <= span.start + span.size ? cursor
                                                                                  : offset;
      if (span.size == 0 || !seen_pages_.insert(span.start).second || offset < first || end < offset ||
          end > span.start + span.size) {
        is_whole = false;
        return;
      }
      const Bytes events = read_bytes(offset, end - offset);
      const size_t size = size_of_valid(events);
      is_whole &= size == events.size();
      visit(events.first(size));
      if (page.next == 0 || size != events.size()) return;
      offset = page.next + sizeof(Page);
    }
  }

  [[nodiscard]] bool holds(const EncodePosition& encode_position) const {
    return encode_position.chunks <= history_.head_chunks;
  }

  [[nodiscard]] const EncodePosition& encode_position_of(const Lane& lane) const {
    const auto& [even, odd] = lane.encode_positions;
    return holds(odd) && (!holds(even) || odd.sequence > even.sequence) ? odd : even;
  }

  void visit_waiting_events(const Lane& lane, Callback<Bytes> visit) {
    const uint64_t cursor = reinterpret_cast<uintptr_t>(lane.hot.cursor) - field<uintptr_t>(offsetof(Arena, address));
    visit_pages(static_cast<Offset>(encode_position_of(lane).reading), cursor, visit);
  }

  /// The process's mapping from ticks to time ends at its last clock reading. This process has the same clocks, and
  /// extends the mapping.
  void start_clock(Buffer& out, uint32_t lanes) {
    clock_.emplace(clock_state_).update([&](VisitTicks visit) {
      for (uint32_t index = 0; index < lanes; ++index) {
        Lane lane{};
        read(offsetof(Arena, lanes) + index * sizeof(Lane), lane);
        std::optional<Ticks> previous;
        if (lane.thread != 0) visit_waiting_events(lane, [&](Bytes events) { visit_ticks(events, previous, visit); });
      }
      seen_pages_.clear();
    });
    // The stream may have reported some of these clock changes, but a capture keeps each only once.
    uint64_t next = 0;
    while (std::optional<ClockChange> change = clock_->change(next)) {
      change->latest = std::min(change->latest, end_time_);
      if (change->earliest <= change->latest) change->put_bookmark(out);
    }
  }

  void put_lane(Buffer& out, uint32_t index) {
    Lane lane{};
    read(offsetof(Arena, lanes) + index * sizeof(Lane), lane);
    if (lane.thread == 0) return;
    const EncodePosition& encode_position = encode_position_of(lane);
    ThreadEncoder events;
    if (!holds(encode_position) || !is_plausible(encode_position.time) ||
        !events.adopt(encode_position.depth, static_cast<uint32_t>(encode_position.reading >> 32U),
                      encode_position.is_in_task != 0)) {
      is_whole = false;
      return;
    }

    BlockHeader header{
        .thread = lane.thread, .sequence = encode_position.sequence, .start_depth = encode_position.depth};
    writer_.reset(encode_position.time);
    const auto end_block = [&] {
      header.program_events = events.take_program_events();
      if (writer_.events() == 0 && header.program_events == 0) return;
      put_block(out, header, lane);
      header = {.thread = lane.thread, .sequence = header.sequence + 1, .start_depth = events.depth()};
      writer_.reset(writer_.time());
    };
    Clock& clock = *clock_;
    const auto ignore = [](const auto&... /*unused*/) {};
    const ThreadEncoder::Tools tools{writer_,    clock,  field<Nanos>(offsetof(Arena, min_duration)),
                                     kEndOfTime, ignore, nullptr};
    // A lane's first EncodePosition has the time when the lane was opened, but a thread starts at its first event.
    bool is_at_start = encode_position.sequence == 0;
    visit_waiting_events(lane, [&](Bytes rest) {
      if (!rest.empty() && std::exchange(is_at_start, false))
        writer_.reset(clock.time_of(load<Ticks>(&rest[sizeof(Symbol)]), encode_position.time));
      while (!(rest = rest.subspan(events.encode(rest, tools))).empty()) end_block();
    });
    do {
      events.release_until(kEndOfTime, writer_);
      end_block();
    } while (events.is_holding());
    events.release();
  }

  void put_block(Buffer& out, BlockHeader header, const Lane& lane) {
    Buffer checkpoint;
    if (header.start_depth == 0) {
      header.flags = kBlockCheckpoint | (bytes_of(lane)[offsetof(Lane, is_for_interrupts)] != 0 ? kBlockOfHandlers : 0);
      checkpoint.put_uint(lane.system_thread);
      checkpoint.put_text({lane.name.data(), strnlen(lane.name.data(), lane.name.size())});
    }
    const size_t scratch = BlockWriter::scratch_bound(checkpoint.size());
    workspace_.resize(scratch + BlockWriter::chunk_bound(checkpoint.size()));
    ByteWriter chunk(MutableBytes(workspace_).subspan(scratch));
    writer_.finish(header, checkpoint.written(), MutableBytes(workspace_).first(scratch), chunk);
    out.put_bytes(chunk.written());
  }

  File mapping_;
  Nanos end_time_;
  bool is_usable_ = false;
  uint64_t next_chunk_;
  uint64_t next_site_byte_;
  uint32_t next_lane_ = 0;
  HistoryState history_{};
  ClockState clock_state_{};
  std::optional<Clock> clock_;
  std::set<uint64_t> seen_pages_;
  std::vector<uint8_t> bytes_;
  std::vector<uint8_t> workspace_;
  BlockWriter writer_;
};

ArenaReader::ArenaReader(File mapping, uint64_t chunks, uint64_t site_bytes, Nanos end_time)
    : work_(std::make_unique<Work>(std::move(mapping), chunks, site_bytes, end_time)) {}

ArenaReader::~ArenaReader() = default;

bool ArenaReader::next(Buffer& out) {
  return work_->next(out);
}

bool ArenaReader::is_whole() const {
  return work_->is_whole;
}

}  // namespace kymo::record
