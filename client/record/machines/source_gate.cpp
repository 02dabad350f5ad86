#include "client/record/machines/source_gate.hpp"

#include "common/format/chunk.hpp"

namespace kymo::record {
namespace {

/// A source that is far behind is not asked for its time, and a dead one does not answer.
constexpr Nanos kLongestWait = 500 * kMillisecond;
constexpr Nanos kLongestFirstWait = 10 * kSecond;
constexpr size_t kMostHeldBytes = size_t{32} << 20U;
constexpr size_t kMostFirstMeasurements = 64;

}  // namespace

bool SourceGate::read_clock_chunks(Source& source, IngestMessage& message) {
  bool is_covered = false;
  uint8_t* kept = message.chunks.data();
  Chunk chunk;
  for (Bytes rest = message.chunks; frame_chunk(rest, chunk) == ChunkCheck::ok; rest = rest.subspan(chunk.size())) {
    ByteReader in(chunk.body);
    if (chunk.header.kind == ChunkKind::clock_answer) {
      const ClockAnswer answer = ClockAnswer::read(in);
      const ClockMeasurement measurement{answer.sent, answer.received, answer.answered, message.time};
      if (!in.ok() || answer.sent < 0 || answer.sent > message.time || answer.received > answer.answered) continue;
      if (!source.machine && source.first_measurements.size() < kMostFirstMeasurements)
        source.first_measurements.push_back(measurement);
      const bool is_accepted = !source.machine || machines_.measure(*source.machine, message.source, measurement);
      is_covered |= is_accepted && !answer.holds_history;
      continue;
    }
    if (chunk.header.kind == ChunkKind::process && !source.identity) {
      const ProcessRecord record = ProcessRecord::read(in);
      source.identity = {std::string(record.host.substr(0, kMaxTextBytes)),
                         std::string(record.boot.substr(0, kMaxTextBytes)),
                         std::clamp(record.unix_start, Nanos{0}, kLatestTime) - record.start};
    }
    if (kept != rest.data()) std::memmove(kept, rest.data(), chunk.size());
    kept += chunk.size();
  }
  message.chunks.resize(static_cast<size_t>(kept - message.chunks.data()));
  return is_covered;
}

void SourceGate::take(IngestMessage message, bool is_local) {
  const uint32_t number = message.source;
  if (is_local) {
    const uint32_t machine = message.chunks.empty() ? 0 : machines_.own_machine();
    note_times(machine, message.chunks);
    return pass_(message, {machine, 0});
  }
  Source& source = sources_[number];
  const bool is_covered = read_clock_chunks(source, message);
  const bool is_closed = message.kind == IngestMessage::Kind::closed;
  const Nanos deadline = message.time + (source.machine ? kLongestWait : kLongestFirstWait);
  if (is_closed || !message.chunks.empty()) {
    source.held_bytes += message.chunks.size();
    held_bytes_ += message.chunks.size();
    source.held.push_back(std::move(message));
  }
  if (source.held.empty()) return;
  const bool can_wait = source.machine
                            ? machines_.is_steered(*source.machine)
                            : source.identity && (!source.identity->boot.empty() || !source.first_measurements.empty());
  const bool is_too_much = held_bytes_ > kMostHeldBytes && source.held_bytes * deadlines_.size() >= held_bytes_ / 2;
  if (is_covered || is_closed || !can_wait || is_too_much) return release(number, source);
  if (source.deadline == kEndOfTime) deadlines_.emplace(source.deadline = deadline, number);
}

/// Only the times that are decoded more than once must keep their places: those of blocks, and the streams' ends.
void SourceGate::note_times(uint32_t machine, Bytes chunks) {
  if (machine == 0) return;
  for (Chunk chunk; frame_chunk(chunks, chunk) == ChunkCheck::ok; chunks = chunks.subspan(chunk.size())) {
    ByteReader in(chunk.body);
    if (chunk.header.kind == ChunkKind::block) {
      if (const BlockHeader header = BlockHeader::read(in); in.ok())
        machines_.note_mapped(machine, header.start, header.end);
      continue;
    }
    if (chunk.header.kind == ChunkKind::observations) in.get_uint();
    if (chunk.header.kind != ChunkKind::observations && chunk.header.kind != ChunkKind::progress &&
        chunk.header.kind != ChunkKind::end)
      continue;
    if (const Nanos time = in.get_time(); in.ok()) machines_.note_mapped(machine, kEndOfTime, time);
  }
}

void SourceGate::release(uint32_t number, Source& source) {
  if (!source.machine && source.held_bytes != 0) {
    SourceIdentity identity = source.identity.value_or(SourceIdentity{});
    identity.measurements = std::exchange(source.first_measurements, {});
    source.machine = machines_.find(identity);
  }
  for (; !source.held.empty(); source.held.pop_front()) {
    note_times(source.machine.value_or(0), source.held.front().chunks);
    pass_(source.held.front(), {source.machine.value_or(0), number, source.held.front().is_relayed});
  }
  held_bytes_ -= std::exchange(source.held_bytes, 0);
  deadlines_.erase({std::exchange(source.deadline, kEndOfTime), number});
}

void SourceGate::pass_overdue(Nanos time) {
  while (!deadlines_.empty() && due() <= time) {
    const uint32_t number = deadlines_.begin()->second;
    release(number, sources_.at(number));
  }
}

}  // namespace kymo::record
