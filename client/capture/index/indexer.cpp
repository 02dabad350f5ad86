#include "client/capture/index/indexer.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <cassert>

#include <algorithm>
#include <unordered_map>

#include "client/capture/index/lookahead.hpp"

namespace kymo::capture {
namespace {

/// The bytes between manifests, which bound how much of a truncated file must be indexed again. The interval grows if
/// manifests would otherwise take more than one byte in kBytesPerManifestByte.
constexpr uint64_t kManifestInterval = uint64_t{32} << 20U;
constexpr uint64_t kBytesPerManifestByte = 20;

/// Bounds the points that wait in growing leaves, however many series there are.
constexpr uint64_t kMaxWaitingPoints = 500'000;

/// Bounds the memory of growing leaves of zones, however many tracks there are. Sealing a leaf stores its stack again,
/// so a leaf is sealed only if it has grown by kGrowthPerOpenZone bytes for each open zone.
constexpr uint64_t kMaxLeafGrowth = uint64_t{256} << 20U;
constexpr uint64_t kGrowthPerOpenZone = 128;

/// How many consecutive streams may have lost their first chunks in a damaged file.
constexpr uint32_t kMaxMissingStreams = 64;

/// Makes one machine for each host name and clock among the streams. A process is on the machine of its server, or else
/// on that of the watcher that observed it.
void assign_machines(Snapshot& snapshot, const StreamClocks& clocks) {
  std::map<std::pair<std::string_view, uint32_t>, MachineIndex> known;
  std::unordered_map<std::string_view, uint32_t> namesakes;
  const Stream* previous = nullptr;
  for (Stream& stream : snapshot.streams) {
    // The streams of one recording are adjacent and mostly share a host, so even a long list needs few look-ups.
    if (previous != nullptr && previous->host == stream.host && previous->source.machine == stream.source.machine) {
      stream.machine = previous->machine;
    } else {
      const auto [entry, is_new] =
          known.try_emplace({stream.host, stream.source.machine}, snapshot.machines.next_index());
      if (is_new) {
        const uint32_t number = ++namesakes[stream.host];
        snapshot.machines.push_back({stream.host,
                                     number == 1 ? stream.host : fmt::format("{} ({})", stream.host, number),
                                     clocks.fit_of(stream.source.machine)});
      }
      stream.machine = entry->second;
    }
    if (stream.process != kNoProcess) snapshot.processes[stream.process].machine = stream.machine;
    previous = &stream;
  }
  for (const auto& track : snapshot.tracks) {
    if (track->kind != TrackKind::process || track->process == kNoProcess) continue;
    MachineIndex& machine = snapshot.processes[track->process].machine;
    if (machine == kNoMachine) machine = snapshot.streams[track->stream].machine;
  }
}

/// Adds the record's knots, but none that would move a time that has been indexed. A recorder writes no such knot, but
/// one may seem so after a damaged chunk. Returns false if it has left one out.
bool add_clock(const ClockRecord& record, const std::vector<Stream>& streams,
               const IndexedVector<TrackIndex, TrackIndexer>& tracks, StreamClocks& clocks) {
  const Track* latest = nullptr;
  for (TrackIndex index{0}; !record.knots.empty() && index < tracks.size(); ++index) {
    const Track& track = tracks[index].state();
    if (track.id < kFirstTrackId && streams[track.stream].source.machine == record.machine && is_time(track.time) &&
        (latest == nullptr || track.time > latest->time))
      latest = &track;
  }
  if (latest == nullptr) return clocks.add(record);

  const Nanos end = latest->time;
  const auto map = [&](Nanos own) { return clocks.map(latest->stream, own); };
  const auto add = [&](const ClockKnot& knot) { return clocks.add({record.machine, record.fit, {}, {knot}}); };
  // A first knot applies backwards too.
  if (map(0) == 0 && map(end) == end) add({end, end});
  return std::ranges::all_of(record.knots, [&](const ClockKnot& knot) {
    const Nanos before = map(knot.own);
    return std::min(knot.time, before) >= end && (knot.time == before || map(knot.own - 1) >= end) && add(knot);
  });
}

}  // namespace

Indexer::Indexer(Store& store, Dictionary& dictionary, Manifest manifest, Deriver* deriver)
    : store_(store),
      dictionary_(dictionary),
      deriver_(deriver),
      registry_(std::move(manifest.processes), manifest.streams, manifest.tracks),
      remarks_(std::move(manifest.remarks)),
      streams_(std::move(manifest.streams)),
      stream_tracks_(streams_.size()),
      problems_(manifest.problems),
      annotations_(std::move(manifest.annotations)),
      attachments_(std::move(manifest.attachments)),
      next_manifest_at_(store.size() + kManifestInterval) {
  if (store.size() == 0) store.append(bytes_of(Preamble{.flags = kHasTracks}));
  for (Track& track : manifest.tracks) {
    stream_tracks_[track.stream].tracks[track.id] = tracks_.next_index();
    if (!track.may_have_lost_events) stream_tracks_[track.stream].certain.push_back(tracks_.next_index());
    if (track.subject != kNoTrack) tracks_by_subject_.emplace(track.subject, tracks_.next_index());
    open_zones_ += track.stack.size();
    tracks_.emplace_back(store, dictionary, std::move(track));
  }
  for (Series& series : manifest.series) add_series(std::move(series));
}

void Indexer::append(uint32_t stream, MutableBytes bytes, PreparedBlock* prepared) {
  Chunk chunk;
  if (frame_chunk(bytes, chunk) != ChunkCheck::ok || is_index(chunk.header.kind)) return count(Problem::damaged_chunk);
  if (chunk.header.kind >= ChunkKind::annotations || chunk.header.flags != 0) return;  // only a client writes these
  if (chunk.header.stream != stream) seal_chunk(bytes, chunk.header.kind, stream);
  chunk.header.stream = stream;

  // Progress comes many times a second, but an idle program should not fill the disk with it.
  bool keep = true;
  if (chunk.header.kind == ChunkKind::progress && stream < stream_tracks_.size()) {
    keep = streams_[stream].end >= stream_tracks_[stream].stored_progress + kSecond;
    if (keep) stream_tracks_[stream].stored_progress = streams_[stream].end;
  }
  // The deriver's last chunks must be stored before the stream's end chunk.
  if (chunk.header.kind == ChunkKind::end && deriver_ != nullptr && stream < streams_.size()) {
    ByteReader in(chunk.body);
    deriver_->end(*this, stream, std::max(streams_[stream].end, read_time(stream, in)));
  }
  const uint64_t offset = keep ? store_.append(bytes).offset : 0;
  if (!store_.status().ok()) return;
  index(chunk, offset, prepared);
  if (store_.size() >= next_manifest_at_) write_manifest();
}

void Indexer::append_derived(uint32_t stream, ChunkKind kind, MutableBytes bytes) {
  // Symbols are not marked as derived, because they cannot be derived again where the binaries are missing.
  seal_chunk(bytes, kind, stream, kind != ChunkKind::symbols ? kDerived : 0);
  Chunk chunk;
  frame_chunk(bytes, chunk);
  const uint64_t offset = store_.append(bytes).offset;
  if (store_.status().ok() && !read_chunk(chunk, offset)) count(Problem::damaged_chunk);
}

void Indexer::append_own(uint32_t stream, ChunkKind kind, const std::function<void(Buffer&)>& write_body) {
  Buffer bytes;
  put_chunk(bytes, kind, write_body);
  seal_chunk(bytes.written(), kind, stream);
  Chunk chunk;
  frame_chunk(bytes.written(), chunk);
  if (ByteReader in(chunk.body); kind == ChunkKind::clock && !ClockRecord::read(in).knots.empty())
    store_.require_latest_version();
  const uint64_t offset = store_.append(bytes.written()).offset;
  if (store_.status().ok() && stream < kMaxStreams && !read_chunk(chunk, offset)) count(Problem::damaged_chunk);
}

void Indexer::attach(Bytes chunks) {
  for (Chunk chunk; frame_chunk(chunks, chunk) == ChunkCheck::ok; chunks = chunks.subspan(chunk.size())) {
    const uint64_t offset = store_.append(chunks.first(chunk.size())).offset;
    if (store_.status().ok()) read_chunk(chunk, offset);
  }
}

void Indexer::index(const Chunk& chunk, uint64_t offset, PreparedBlock* prepared) {
  if (is_index(chunk.header.kind) || (deriver_ != nullptr && (chunk.header.flags & kDerived) != 0)) return;
  if (chunk.header.stream >= kMaxStreams) {
    if (ByteReader in(chunk.body); chunk.header.kind == ChunkKind::process) {
      count_past_limit(Problem::too_many_streams, "process", ProcessRecord::read(in).name);
    } else if (streams_.size() < kMaxStreams) {
      count(Problem::too_many_streams);
    }
    return;
  }
  if (!read_chunk(chunk, offset, prepared) || (deriver_ != nullptr && !deriver_->take(*this, chunk)))
    count(Problem::damaged_chunk);
  if (series_.size() * 1024 > kMaxWaitingPoints && points_since_sealing_ > kMaxWaitingPoints) {
    for (SeriesIndexer& series : series_) series.seal();
    points_since_sealing_ = 0;
  }
}

bool Indexer::read_chunk(const Chunk& chunk, uint64_t offset, PreparedBlock* prepared) {
  if (chunk.header.kind == ChunkKind::annotations) {
    std::optional<Annotations> annotations = Annotations::read(chunk.body);
    if (annotations) annotations_ = std::move(*annotations);
    return annotations.has_value();
  }
  if (chunk.header.kind == ChunkKind::attachment) {
    ByteReader in(chunk.body);
    Attachment attachment = Attachment::read(in, {offset, static_cast<uint32_t>(chunk.size())});
    if (!in.ok() || attachments_.size() == kMaxAttachments) return false;
    attachments_.push_back(std::move(attachment));
    return true;
  }
  if (chunk.header.kind == ChunkKind::symbols) return true;
  if (ByteReader in(chunk.body); chunk.header.kind == ChunkKind::clock) {
    const ClockRecord record = ClockRecord::read(in);
    return in.ok() && add_clock(record, streams_, tracks_, dictionary_.clocks);
  }
  const uint32_t stream = chunk.header.stream;
  if (stream > streams_.size() + kMaxMissingStreams) return false;
  while (stream >= streams_.size()) {
    streams_.emplace_back().name = "(unknown)";
    stream_tracks_.emplace_back();
  }
  Stream& state = streams_[stream];
  if (state.ending != Ending::none && chunk.header.kind != ChunkKind::end && chunk.header.kind != ChunkKind::remark)
    return false;
  if (chunk.header.kind < ChunkKind::annotations) stream_tracks_[stream].has_times = true;

  ByteReader in(chunk.body);
  switch (chunk.header.kind) {
    case ChunkKind::process: {
      const ProcessRecord record = ProcessRecord::read(in);
      state.pid = record.pid;
      state.name = bounded(record.name);
      state.host = bounded(record.host);
      state.is_imported = is_stored_as_imported(state.host);
      state.start = dictionary_.clocks.map(stream, record.start);
      state.unix_start = record.unix_start;
      if (record.pid != 0 && state.process == kNoProcess)
        state.process = registry_.add_server(streams_, stream, stream_tracks_[stream].process_key);
      if (state.process != kNoProcess) registry_.set_rank(state.process, record.rank);
      if (state.begin == kEndOfTime) state.end = state.start;
      break;
    }
    case ChunkKind::source: return read_source(stream, in);
    case ChunkKind::origin: {
      const OriginRecord record = OriginRecord::read(in);
      if (!in.ok() || record.origin.recording > stream || !stream_tracks_[stream].tracks.empty()) return false;
      state.origin = record.origin;
      stream_tracks_[stream].process_key = record.process_key;
      if (record.begin != kEndOfTime) state.begin = state.end = record.begin;
      break;
    }
    case ChunkKind::sites: read_sites(stream, in); break;
    case ChunkKind::block:
      // A track's blocks are all derived, or none is.
      if ((in.get_uint() >= kFirstTrackId) != ((chunk.header.flags & kDerived) != 0)) return false;
      return read_block(stream, chunk.body, {offset, static_cast<uint32_t>(chunk.size())}, prepared);
    case ChunkKind::track: return read_track(stream, in);
    case ChunkKind::remark: read_remark(stream, in); break;
    case ChunkKind::last_values: read_last_values(stream, in); break;
    case ChunkKind::gap:
      state.lost_events += in.get_uint();
      for (const TrackIndex track_index : std::exchange(stream_tracks_[stream].certain, {}))
        tracks_[track_index].note_possible_loss();
      break;
    case ChunkKind::lost: {
      const uint64_t events = in.get_uint();
      state.lost_events += events;
      count(Problem::no_room, events);
      break;
    }
    case ChunkKind::bookmark: read_bookmark(stream, in); break;
    case ChunkKind::progress:
      state.settled = std::max(state.settled, read_time(stream, in));
      state.end = std::max(state.end, state.settled);
      break;
    case ChunkKind::end: {
      const EndRecord record = EndRecord::read(in);
      if (!in.ok()) break;
      if (state.ending == Ending::none) state.end = std::max(state.end, dictionary_.clocks.map(stream, record.time));
      state.end_code = record.code;
      if (deriver_ != nullptr) deriver_->end(*this, stream, state.end);
      close_stream(stream, record.ending != Ending::none ? record.ending : Ending::exited);
      break;
    }
    default: break;
  }
  return in.ok();
}

bool Indexer::read_block(uint32_t stream, Bytes body, Extent extent, PreparedBlock* prepared) {
  if (prepared != nullptr) {
    std::swap(block_, prepared->block);
    take_block(stream, extent, prepared->part ? &*prepared->part : nullptr);
    std::swap(block_, prepared->block);
  } else if (dictionary_.clocks.decode(stream, body, block_)) {
    take_block(stream, extent, nullptr);
  } else if (block_.max_depth > kMaxDepth) {
    count(Problem::deep_block);
  } else {
    return false;
  }
  return true;
}

void Indexer::take_block(uint32_t stream, Extent extent, const LeafBuilder* part) {
  Stream& state = streams_[stream];
  const TrackIndex track_index =
      track_for(stream, block_.header.thread, block_.is_checkpoint() ? block_.thread_name : "");
  if (track_index == kNoTrack) return;
  const Track& known = tracks_[track_index].state();
  if (open_zones_ - known.stack.size() + block_.max_depth > kMaxOpenZones) {
    return count_past_limit(Problem::too_many_open_zones, "thread with open zones",
                            block_.is_checkpoint() ? block_.thread_name : known.name);
  }
  const bool is_first = known.time == kStartOfTime;
  const bool has_news =
      known.kind == TrackKind::zones && block_.is_checkpoint() && (is_first || known.name != block_.thread_name);
  const bool may_be_derived = deriver_ != nullptr && known.kind == TrackKind::zones;
  const bool is_derived = may_be_derived && deriver_->wants(block_);
  const std::vector<OpenZone> stack = is_derived && !block_.is_checkpoint() ? known.stack : std::vector<OpenZone>();
  const bool has_copies = known.kind == TrackKind::carrier;  // whose names have been counted in their tasks
  if (!has_copies && admit_late_names(stream)) part = nullptr;
  const TrackIndexer::Outcome outcome = add_block(track_index, extent, part);
  if (!outcome.used) {
    // Blocks before a track's first checkpoint do not count as lost, unless the stream has lost events, which may have
    // included an earlier checkpoint.
    if (!is_first || state.lost_events != 0) state.lost_events += block_.header.program_events;
    return;
  }

  if (has_news) registry_.link(tracks_, track_index);
  for (auto [each, end] = tracks_by_subject_.equal_range(has_news ? track_index : kNoTrack); each != end; ++each)
    tracks_[each->second].edit().name = known.name;
  if (known.kind == TrackKind::process && (block_.header.flags & kBlockThreadEnded) != 0)
    end_process(known, block_.header.end);
  if (known.kind == TrackKind::samples) samples_ += block_.header.program_events;
  (known.kind == TrackKind::samples ? tracks_[track_index].edit().samples : state.events) +=
      block_.header.program_events;
  state.end = std::max(state.end, std::min(block_.header.end, state.origin.window_to));
  if (block_.header.start_depth != 0) state.begin = std::min(state.begin, block_.header.start);
  if (!block_.times.empty()) state.begin = std::min(state.begin, block_.times.front());
  if (!has_copies) count(Problem::too_many_names, outcome.lost_names);
  count(Problem::late_name, block_.late_names);
  const SeriesIndex gaps = outcome.gap_length >= 0 ? series_for(SeriesKind::gaps, stream, track_index) : kNoSeries;
  if (gaps != kNoSeries) series_[gaps].add({outcome.gap_begin, outcome.gap_length, track_index, false, {}});
  read_points(stream, track_index);
  state.begin = std::max(state.begin, state.origin.window_from);
  // After a gap the deriver needs the block in any case, since the thread's waits and holds may have ended in the gap.
  if (is_derived || (may_be_derived && outcome.gap_length >= 0))
    deriver_->take_block(*this, track_index, block_, stack);
}

bool Indexer::admit_late_names(uint32_t stream) {
  constexpr size_t kLongestShown = 100;
  // A block that was prepared ahead may already have filled the dictionary, and this one may fill it.
  const bool may_be_full = dictionary_.label_count() + kMaxBlockEvents >= Dictionary::kMaxRunTimeNames ||
                           problems_[static_cast<size_t>(Problem::too_many_names)] != 0;
  const auto is_named = [](Symbol symbol) { return kind_of(symbol) == EventKind::begin_named; };
  if (!may_be_full || std::ranges::none_of(block_.palette, is_named)) return false;
  const LateNames::Outcome outcome = late_names_.admit(block_, stream, dictionary_);
  if (!outcome.first_refused.empty() && !std::exchange(has_refused_name_, true)) {
    add_remark(Remark::of_limit("there are over 262,144 run-time names, or 32 MiB of them. From '" +
                                std::string(outcome.first_refused.substr(0, kLongestShown)) +
                                "' on, a new name gets a row once its zones are frequent or long"));
  }
  // The block's summary may also have been prepared before an earlier block admitted one of its names.
  has_admitted_name_ |= outcome.has_admitted;
  return has_admitted_name_;
}

/// A watcher may report a process's end only after the next process with that pid has connected. The new process's
/// streams, tracks and series are then moved to a process of their own.
void Indexer::end_process(const Track& track, Nanos time) {
  for (const uint32_t stream : registry_.end(streams_, track, time)) {
    const ProcessIndex process = streams_[stream].process = registry_.add_server(streams_, stream);
    for (const auto& [id, track_index] : stream_tracks_[stream].tracks) {
      if (track_at(track_index).process == track.process) registry_.move(tracks_, track_index, process);
    }
    for (const SeriesIndex series_index : stream_tracks_[stream].series) {
      if (series_[series_index].state().process == track.process) series_[series_index].move_to(process);
    }
  }
}

TrackIndexer::Outcome Indexer::add_block(TrackIndex track_index, Extent extent, const LeafBuilder* part) {
  if (block_.is_checkpoint()) block_.thread_name = bounded(block_.thread_name);
  for (Payload& payload : block_.payloads) payload.text = bounded(payload.text);
  TrackIndexer& indexer = tracks_[track_index];
  const bool had_possible_loss = indexer.state().may_have_lost_events;
  assert(open_zones_ >= indexer.state().stack.size());
  open_zones_ -= indexer.state().stack.size();
  leaf_growth_ -= std::min<uint64_t>(indexer.growth(), leaf_growth_);
  const TrackIndexer::Outcome outcome = indexer.add(block_, extent, part, streams_[indexer.state().stream].origin);
  open_zones_ += indexer.state().stack.size();
  leaf_growth_ += indexer.growth();
  if (had_possible_loss && outcome.used) stream_tracks_[indexer.state().stream].certain.push_back(track_index);
  if (leaf_growth_ > kMaxLeafGrowth) {
    for (TrackIndexer& each : tracks_) {
      if (each.growth() > kGrowthPerOpenZone * each.state().stack.size()) each.seal();
    }
    leaf_growth_ = 0;
  }
  return outcome;
}

TrackIndex Indexer::track_for(uint32_t stream, uint32_t id, std::string_view name) {
  if (tracks_.size() == kMaxTracks && !stream_tracks_[stream].tracks.contains(id)) {
    count_past_limit(Problem::too_many_tracks, "thread or track", name);
    return kNoTrack;
  }
  const auto [entry, added] = stream_tracks_[stream].tracks.try_emplace(id, tracks_.next_index());
  if (added) {
    Track track;
    track.stream = stream;
    track.process = streams_[stream].process;
    track.id = id;
    stream_tracks_[stream].certain.push_back(entry->second);
    tracks_.emplace_back(store_, dictionary_, std::move(track));
  }
  return entry->second;
}

TrackIndex Indexer::find_track(uint32_t stream, uint32_t id) const {
  const auto found = stream_tracks_[stream].tracks.find(id);
  return found != stream_tracks_[stream].tracks.end() ? found->second : kNoTrack;
}

void Indexer::end_stream(uint32_t stream, Ending ending) {
  const Ending before = streams_[stream].ending;
  if (before != Ending::none && ((before != Ending::dropped && before != Ending::killed) || ending == before)) return;
  // The record's time is on the stream's own clock, and can only extend the stream.
  const Nanos time = streams_[stream].source.machine == 0 ? streams_[stream].end : kEarliestTime;
  Buffer chunk;
  put_chunk(chunk, ChunkKind::end, [&](Buffer& body) { EndRecord{time, ending}.write(body); });
  append(stream, chunk.written());
}

void Indexer::close_stream(uint32_t stream, Ending ending) {
  if (std::exchange(streams_[stream].ending, ending) != Ending::none) return;
  for (const auto& [id, track_index] : stream_tracks_[stream].tracks) {
    open_zones_ -= tracks_[track_index].state().stack.size();
    leaf_growth_ -= std::min<uint64_t>(tracks_[track_index].growth(), leaf_growth_);
    tracks_[track_index].close(streams_[stream].end);
  }
  for (const SeriesIndex series : stream_tracks_[stream].series) series_[series].close();
}

void Indexer::write_manifest() {
  const uint64_t start = store_.size();
  Manifest manifest{streams_, registry_.processes(), remarks_, {}, {}, problems_, annotations_, attachments_};
  // The manifest of very many tracks is the recorder's peak, so the copies that are kept for snapshots go first.
  constexpr size_t kManyTracks = 65536;
  if (tracks_.size() > kManyTracks) {
    for (TrackIndexer& thread : tracks_) thread.edit();
    malloc_trim(0);
  }
  manifest.tracks.reserve(tracks_.size());
  manifest.series.reserve(series_.size());
  for (TrackIndexer& thread : tracks_) {
    thread.seal();
    manifest.tracks.push_back(thread.state());
  }
  for (SeriesIndexer& series : series_) {
    series.seal();
    manifest.series.push_back(series.state());
  }
  manifest.write(store_, dictionary_);
  points_since_sealing_ = leaf_growth_ = 0;
  next_manifest_at_ = store_.size() + std::max(kManifestInterval, (store_.size() - start) * kBytesPerManifestByte);
}

std::shared_ptr<const Snapshot> Indexer::snapshot() {
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->streams = streams_;
  snapshot->processes = registry_.processes();
  snapshot->remarks = remarks_;
  snapshot->tracks.reserve(tracks_.size());
  for (TrackIndexer& thread : tracks_) {
    const Track& track = thread.state();
    // A thread may get its schedule at any time, and a stored carrier may have none.
    if (track.kind == TrackKind::carrier && track.subject != kNoTrack) {
      if (const TrackIndex schedule = track_at(track.subject).schedule; schedule != track.schedule)
        thread.edit().schedule = schedule;
    }
    snapshot->tracks.push_back(thread.view(streams_[track.stream].end));
  }
  for (SeriesIndexer& series : series_) snapshot->series.push_back(series.view());
  assign_machines(*snapshot, dictionary_.clocks);
  snapshot->problems = problems_;
  snapshot->annotations = annotations_;
  snapshot->attachments = attachments_;
  snapshot->bytes = store_.size();
  snapshot->begin = kEndOfTime;
  snapshot->end = streams_.empty() ? 0 : kStartOfTime;
  for (const Stream& state : streams_) {
    snapshot->begin = std::min(snapshot->begin, state.begin);
    snapshot->end = std::max(snapshot->end, state.end);
  }
  snapshot->begin = std::min(snapshot->begin, snapshot->end);
  return snapshot;
}

}  // namespace kymo::capture
