#include "server/observe/sources/records.hpp"

#include <sys/sysmacros.h>

#include <algorithm>
#include <tuple>

namespace kymo::sources {
namespace {

constexpr size_t kTrailerBytes = 16;  // pid, thread and time
constexpr size_t kLeastBytes = sizeof(perf_event_header) + kTrailerBytes;

template <typename T>
T take(ByteReader& in) {
  const Bytes bytes = in.get_bytes(sizeof(T));
  return in.ok() ? load<T>(bytes.data()) : T{};
}

std::span<const uint64_t> take_words(ByteReader& in, uint64_t count) {
  const Bytes bytes = in.get_bytes(std::min<uint64_t>(count, UINT16_MAX) * sizeof(uint64_t));
  return {reinterpret_cast<const uint64_t*>(bytes.data()), bytes.size() / sizeof(uint64_t)};
}

std::string_view take_name(ByteReader& in) {
  const std::string_view rest = as_text(in.rest());
  return {rest.data(), std::min(rest.find('\0'), rest.size())};
}

void read_sample(ByteReader& in, const RecordRing& ring, Record& record) {
  record.observation.kind = Observed::sample;
  record.observation.code = ring.code;
  record.observation.number = take<int64_t>(in);
  if ((ring.fields & PERF_SAMPLE_READ) != 0) take_words(in, ring.has_loss_counts ? 2 : 1);
  if ((ring.fields & PERF_SAMPLE_CALLCHAIN) != 0) record.chain = take_words(in, take<uint64_t>(in));
  if ((ring.fields & PERF_SAMPLE_RAW) != 0) record.raw = in.get_bytes(take<uint32_t>(in));
  if ((ring.fields & PERF_SAMPLE_REGS_USER) != 0) {
    const auto abi = take<uint64_t>(in);
    const std::span<const uint64_t> registers = take_words(in, abi != PERF_SAMPLE_REGS_ABI_NONE ? ring.registers : 0);
    if (abi == PERF_SAMPLE_REGS_ABI_64) record.registers = registers;
  }
  if ((ring.fields & PERF_SAMPLE_STACK_USER) != 0) {
    const Bytes room = in.get_bytes(take<uint64_t>(in));
    if (!room.empty()) record.stack = room.first(std::min<uint64_t>(take<uint64_t>(in), room.size()));
  }
}

/// The offset of the pid, thread and time within a record.
size_t identity_at(Bytes bytes) {
  return load<perf_event_header>(bytes.data()).type == PERF_RECORD_SAMPLE ? sizeof(perf_event_header)
                                                                          : bytes.size() - kTrailerBytes;
}

}  // namespace

std::optional<Record> parse_record(Bytes bytes, const RecordRing& ring) {
  if (bytes.size() < kLeastBytes) return std::nullopt;
  const auto header = load<perf_event_header>(bytes.data());
  Record record;
  Observation& seen = record.observation;
  ByteReader in(bytes.subspan(identity_at(bytes)));
  seen.pid = take<uint32_t>(in);
  seen.thread = take<uint32_t>(in);
  seen.time = take<Nanos>(in);
  seen.core = ring.core;
  if (header.type != PERF_RECORD_SAMPLE) in = ByteReader(bytes.subspan(sizeof header, bytes.size() - kLeastBytes));
  switch (header.type) {
    case PERF_RECORD_SAMPLE: read_sample(in, ring, record); break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
      seen.kind = (header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0           ? Observed::switch_in
                  : (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? Observed::preempted
                                                                             : Observed::blocked;
      break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
      const auto [pid, parent, thread, parent_thread] = take<std::array<uint32_t, 4>>(in);
      seen.kind = header.type == PERF_RECORD_FORK ? Observed::born : Observed::died;
      seen.pid = pid;
      seen.thread = thread;
      if (seen.kind == Observed::born) seen.number = static_cast<int64_t>(uint64_t{parent} << 32U | parent_thread);
      break;
    }
    case PERF_RECORD_COMM:
      seen.kind = Observed::named;
      seen.code = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0 ? Observation::kExec : 0;
      seen.pid = take<uint32_t>(in);
      seen.thread = take<uint32_t>(in);
      seen.text = take_name(in);
      break;
    case PERF_RECORD_MMAP2: {
      seen.kind = Observed::mapping;
      seen.pid = take<uint32_t>(in);
      seen.thread = take<uint32_t>(in);
      record.start = take<uint64_t>(in);
      record.end = record.start + take<uint64_t>(in);
      record.offset = take<uint64_t>(in);
      const auto device = take<std::array<uint32_t, 2>>(in);
      record.device = makedev(device[0], device[1]);
      record.inode = take<uint64_t>(in);
      take<std::array<uint64_t, 2>>(in);  // the inode's generation, and the protection and flags
      seen.text = take_name(in);
      break;
    }
    case PERF_RECORD_LOST:
      seen.kind = Observed::lost;
      seen.code = ring.code;
      seen.number = take<std::array<int64_t, 2>>(in)[1];
      break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
      record.throttle = header.type == PERF_RECORD_THROTTLE ? Record::Throttle::begin : Record::Throttle::end;
      seen.code = ring.code;
      break;
    default: return std::nullopt;
  }
  return in.ok() ? std::optional(record) : std::nullopt;
}

Bytes RecordOrder::record_at(const RecordRing& ring, uint64_t position) {
  const Bytes rest = ring.data.subspan(position & (ring.data.size() - 1));
  const size_t size = load<perf_event_header>(rest.data()).size;
  if (size <= rest.size()) return rest.first(size);
  if (size > ring.data.size() || !whole_.reserve(size)) return {};
  std::memcpy(whole_.data(), rest.data(), rest.size());
  std::memcpy(whole_.data() + rest.size(), ring.data.data(), size - rest.size());
  return whole_.all().first(size);
}

/// Lists the ring's records up to its first after `until`, and the times for which it had no room. Returns the position
/// after them.
uint64_t RecordOrder::scan(const RecordRing& ring, uint32_t index, Nanos until) {
  constexpr size_t kSmallRecordBytes = 64;
  const uint64_t head = __atomic_load_n(&ring.control->data_head, __ATOMIC_ACQUIRE);
  uint64_t tail = ring.control->data_tail;
  const uint64_t free_bytes = ring.data.size() - (head - tail);
  Nanos last_time = std::min(last_until_, until);
  size_t last_bytes = 0;
  while (tail < head) {
    const Bytes bytes = record_at(ring, tail);
    if (bytes.size() >= kLeastBytes) {
      const auto time = load<Nanos>(&bytes[identity_at(bytes) + 2 * sizeof(uint32_t)]);
      // The kernel reports a loss only with its next record, but the ring has had room since it was last drained.
      if (load<perf_event_header>(bytes.data()).type == PERF_RECORD_LOST && last_time != kStartOfTime && time <= until)
        entries_.push({last_time, index, tail, last_drain_ > last_time ? std::min(time, last_drain_) : time});
      if (time > until || !entries_.push({time, index, tail})) return tail;
      last_time = time;
      last_bytes = bytes.size();
    }
    tail = !bytes.empty() && bytes.size() % sizeof(uint64_t) == 0 ? tail + bytes.size() : head;
  }
  if (last_bytes != 0 && free_bytes < last_bytes + kSmallRecordBytes) entries_.push({last_time, index, tail, until});
  return tail;
}

void RecordOrder::drain(std::span<const RecordRing> rings, Nanos until, Callback<const Record&> visit) {
  entries_.shorten(0);
  tails_.shorten(0);
  for (uint32_t index = 0; index < rings.size() && tails_.push(0); ++index)
    tails_[index] = scan(rings[index], index, until);

  std::sort(entries_.begin(), entries_.end(), [](const Entry& left, const Entry& right) {
    return std::tie(left.time, left.ring, left.position) < std::tie(right.time, right.ring, right.position);
  });
  for (const Entry& entry : entries_) {
    const RecordRing& ring = rings[entry.ring];
    if (entry.lost_until != 0) {
      visit({{Observed::overflow, entry.time, 0, 0, ring.core, ring.code, entry.lost_until}});
    } else if (const std::optional<Record> record = parse_record(record_at(ring, entry.position), ring)) {
      visit(*record);
    }
  }
  for (size_t index = 0; index < tails_.size(); ++index)
    __atomic_store_n(&rings[index].control->data_tail, tails_[index], __ATOMIC_RELEASE);
  last_until_ = until;
  last_drain_ = now();
}

}  // namespace kymo::sources
