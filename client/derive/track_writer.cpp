#include "client/derive/track_writer.hpp"

#include <cassert>

namespace kymo::derive {
namespace {

constexpr size_t kSiteBatchBytes = size_t{256} << 10U;
constexpr size_t kMostStoredDepth = 256;
constexpr size_t kMostCheckpointBytes = 2 * kMaxTextBytes + kMostStoredDepth * StackRecord::kMaxBytesBesideName;

}  // namespace

Indexer& TrackWriter::settled() const {
  if (worker_ != nullptr) worker_->wait();
  return indexer_;
}

void TrackWriter::append(ChunkKind kind, bool is_derived, MutableBytes chunk) {
  const auto index = [this, kind, is_derived](MutableBytes bytes) {
    is_derived ? indexer_.append_derived(stream_, kind, bytes) : indexer_.append(stream_, bytes);
  };
  if (worker_ == nullptr) return index(chunk);
  worker_->post([index, copy = std::vector<uint8_t>(chunk.begin(), chunk.end())]() mutable { index(copy); });
}

void TrackWriter::write(ChunkKind kind, const std::function<void(Buffer&)>& write_body) {
  Buffer chunk;
  chunk.put_bytes(bytes_of(ChunkHeader{}));
  write_body(chunk);
  append(kind, true, chunk.written());
}

uint32_t TrackWriter::add_site(SiteRecord site) {
  // The last id is never defined, and so reads as an unknown site.
  if (site.id == 0 && !has_room_for_sites()) {
    count_past_limit(Problem::too_many_sites, "site", site.name);
    return kMaxSiteId;
  }
  if (site.id == 0) site.id = next_site_++;
  const size_t before = sites_.size();
  site.write(sites_);
  site_budget_ -= static_cast<int64_t>(sites_.size() - before);
  if (sites_.size() > kSiteBatchBytes) flush_sites();
  return site.id;
}

void TrackWriter::add_site_budget(size_t bytes) {
  constexpr int64_t kSiteBytesPerByte = 4096;
  add_to(site_budget_, kSiteBytesPerByte * static_cast<int64_t>(bytes));
}

void TrackWriter::flush_sites() {
  if (sites_.size() != 0) write(ChunkKind::sites, [&](Buffer& body) { body.put_bytes(sites_.written()); });
  sites_ = {};
}

uint32_t TrackWriter::open(TrackRecord record) {
  record.id = next_track_++;
  record.start = std::max(record.start, earliest_);
  write(ChunkKind::track, [&](Buffer& body) { record.write(body); });
  const BlockHeader first{.thread = record.id, .start = record.start, .end = record.start};
  tracks_[first.thread] = {std::move(record), first};
  return first.thread;
}

void TrackWriter::open_thread(TrackRecord record) {
  if (record.subject != 0) write(ChunkKind::track, [&](Buffer& body) { record.write(body); });
  const BlockHeader first{.thread = record.id, .start = record.start, .end = record.start};
  flush(tracks_[first.thread] = {std::move(record), first}, kBlockCheckpoint);
}

void TrackWriter::rename(uint32_t track, std::string_view name) {
  TrackRecord& record = at(track).record;
  if (std::exchange(record.name, name) != name) write(ChunkKind::track, [&](Buffer& body) { record.write(body); });
}

void TrackWriter::set_clock_error(uint32_t track, Nanos error) {
  TrackRecord& record = at(track).record;
  if (std::exchange(record.clock_error, error) != error)
    write(ChunkKind::track, [&](Buffer& body) { record.write(body); });
}

void TrackWriter::describe_process(uint32_t track, uint32_t parent_pid, std::string_view command,
                                   std::string_view title, uint32_t rank) {
  TrackRecord& record = at(track).record;
  if (record.parent_pid == parent_pid && record.command == command && record.title == title && record.rank == rank)
    return;
  std::tie(record.parent_pid, record.command, record.title, record.rank) = std::tie(parent_pid, command, title, rank);
  write(ChunkKind::track, [&](Buffer& body) { record.write(body); });
}

bool TrackWriter::make_room(uint32_t track, size_t events) {
  OpenTrack& state = at(track);
  // A position's depth takes two bytes.
  if (state.events.size() + events > kMaxBlockEvents ||
      state.payload_bytes + 2 * events + 4 * kMaxVarintBytes >= BlockWriter::kPayloadTarget)
    flush(state);
  return state.events.empty();
}

void TrackWriter::add(uint32_t track, Symbol symbol, Nanos time, int64_t number, std::string_view text) {
  OpenTrack& state = at(track);
  if (state.events.size() == kMaxBlockEvents || state.payload_bytes >= BlockWriter::kPayloadTarget) flush(state);
  if (state.events.empty()) waiting_.push_back(track);
  state.next.end = std::clamp(time, state.next.end, kLatestTime);
  const std::string_view kept = text.substr(0, kMaxTextBytes);
  state.events.push_back({symbol, static_cast<uint32_t>(kept.size()), state.next.end, number});
  if (!kept.empty()) state.texts += kept;
  if (has_payload(symbol))
    state.payload_bytes += (kind_of(symbol) == EventKind::position ? 2 : kMaxVarintBytes + 3) + text.size();
  const EventKind kind = kind_of(symbol);
  assert(kind != EventKind::end || state.depth != 0);
  if (kind == EventKind::begin || kind == EventKind::begin_named) ++state.depth;
  if (kind == EventKind::end) --state.depth;
  if (kind == EventKind::cut) state.depth = 0;
}

void TrackWriter::begin_in_past(uint32_t track, uint32_t site, Nanos begin, Nanos time) {
  OpenTrack& state = at(track);
  assert(state.depth == 0 && track >= kFirstTrackId);
  // The next event adds the track to `waiting_` again. Removing it first keeps the list from growing with each such
  // zone.
  if (!waiting_.empty() && waiting_.back() == track) waiting_.pop_back();
  flush(state);
  state.next.start = state.next.end = std::clamp(time, state.next.end, kLatestTime);
  state.next.start_depth = state.depth = 1;
  state.stack = {{make_symbol(EventKind::begin, site), 0, std::min(begin, state.next.start)}};
}

void TrackWriter::inherit(uint32_t track, uint32_t site, Nanos begin) {
  OpenTrack& state = at(track);
  const Symbol symbol = make_symbol(EventKind::begin, site);
  if (state.next.sequence != 0 || !state.events.empty() || state.depth == kMostStoredDepth)
    return add(track, symbol, earliest_);
  if (state.stack.empty()) waiting_.push_back(track);
  if (!state.stack.empty()) begin = std::max(begin, state.stack.back().begin);
  state.stack.push_back({symbol, 0, std::min(begin, state.next.start)});
  state.next.start_depth = ++state.depth;
}

void TrackWriter::cut(uint32_t track, Nanos time) {
  if (at(track).depth != 0) add(track, make_symbol(EventKind::cut), time);
}

void TrackWriter::confirm(uint32_t track) {
  if (OpenTrack& state = at(track); state.depth != 0) write_block(state, 0);
}

void TrackWriter::leave(uint32_t track, uint32_t depth, Nanos time) {
  for (const OpenTrack& state = at(track); state.depth > depth;) add(track, make_symbol(EventKind::end), time);
}

void TrackWriter::close(uint32_t track, Nanos time) {
  leave(track, 0, time);
  flush(at(track), kBlockThreadEnded);
  last_ = nullptr;
  tracks_.erase(track);
}

/// Writes the block's checkpoint, or returns false if the block needs none. A derived track can be derived again, so it
/// needs one only in its first block and after `begin_in_past`. A thread's blocks should be readable after a damaged
/// block.
bool TrackWriter::write_checkpoint(OpenTrack& track, Buffer& out) {
  const bool is_thread = track.next.thread < kFirstTrackId;
  const bool is_due =
      track.next.sequence == 0 || (is_thread ? track.stack.size() <= kMostStoredDepth : !track.stack.empty());
  if (is_due) {
    out.put_uint(is_thread ? track.record.system_id : 0);
    out.put_text(is_thread ? track.record.name : "");
    Nanos previous = 0;
    for (const StackRecord& zone : track.stack) zone.write(out, std::exchange(previous, zone.begin));
  }
  if (!is_thread) {
    track.stack.clear();
    return is_due;
  }
  for (const Event& event : track.events) {
    if (kind_of(event.symbol) == EventKind::begin) track.stack.push_back({event.symbol, 0, event.time});
    if (kind_of(event.symbol) == EventKind::end) track.stack.pop_back();
    if (kind_of(event.symbol) == EventKind::cut) track.stack.clear();
  }
  track.next.program_events = static_cast<uint32_t>(track.events.size());
  return is_due;
}

void TrackWriter::flush(OpenTrack& track, uint32_t flags) {
  const bool has_inherited = track.next.thread >= kFirstTrackId && !track.stack.empty();
  if (!track.events.empty() || flags != 0 || has_inherited) write_block(track, flags);
}

void TrackWriter::write_block(OpenTrack& track, uint32_t flags) {
  flush_sites();
  BlockHeader& header = track.next;
  scratch_.reset(header.start);
  const char* text = track.texts.data();
  for (const Event& event : track.events) {
    scratch_.add(event.symbol, event.time, event.number, {text, event.text_size});
    text += event.text_size;
  }
  Buffer checkpoint;
  header.flags = flags | (write_checkpoint(track, checkpoint) ? kBlockCheckpoint : 0);
  thread_local std::vector<uint8_t> columns(BlockWriter::scratch_bound(kMostCheckpointBytes));
  thread_local std::vector<uint8_t> bytes(BlockWriter::chunk_bound(kMostCheckpointBytes));
  ByteWriter chunk(bytes);
  scratch_.finish(header, checkpoint.written(), columns, chunk);
  append(ChunkKind::block, header.thread >= kFirstTrackId, chunk.written());
  header = {header.thread, header.sequence + 1, 0, header.end, header.end, track.depth};
  std::vector<Event>().swap(track.events);
  std::string().swap(track.texts);
  track.payload_bytes = 0;
}

void TrackWriter::remark(const Remark& remark) {
  write(ChunkKind::remark, [&](Buffer& body) { remark.write(body); });
}

void TrackWriter::flush() {
  flush_sites();
  for (const uint32_t id : std::exchange(waiting_, {})) {
    if (const auto found = tracks_.find(id); found != tracks_.end()) flush(found->second);
  }
}

}  // namespace kymo::derive
