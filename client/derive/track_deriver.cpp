#include "client/derive/track_deriver.hpp"

#include <unordered_set>

#include "client/derive/correlator.hpp"
#include "client/derive/locks/observed_waits.hpp"
#include "client/derive/samples/sample_deriver.hpp"
#include "client/derive/scheduling/charts.hpp"

namespace kymo::derive {
namespace {

constexpr size_t kLongestTaskName = 255;

}  // namespace

struct TrackDeriver::Shared {
  SymbolTable symbols;
  Flows flows;
  bool has_peers = false;                    // a stream has come over the network
  Nanos first_progress = kEndOfTime;         // of any stream
  std::map<uint32_t, LateNames> late_names;  // by stream
  std::unique_ptr<BlockWriter> scratch;      // it is large, and a whole file needs none
  StreamClocks learnt_clocks;                // for `learn`, which comes before there is a dictionary
  std::vector<uint8_t> contents;
  std::array<uint64_t, kMaxSampleDepth> addresses{};
};

/// All that is derived from one stream.
class TrackDeriver::StreamDeriver {
 public:
  StreamDeriver(Indexer& indexer, uint32_t stream, Shared& shared)
      : shared_(shared),
        writer_(indexer, stream, *shared.scratch),
        samples_(writer_, scheduler_, shared.symbols, shared.late_names[stream]) {}

  bool take_observations(Bytes body) {
    ByteReader head(body);
    const uint64_t sequence = head.get_uint();
    const Nanos until = writer_.mapped(head.get_time());
    if (!head.ok() || !unpack(head.rest(), kMaxStreamChunkBytes, shared_.contents)) return false;
    writer_.add_site_budget(body.size());
    if (sequence != 0 && std::exchange(sequence_, sequence) + 1 != sequence) forget(until_);
    ByteReader in(shared_.contents);
    for (Nanos time = 0; !in.done();) {
      Observation observation = Observation::read(in, time, shared_.addresses);
      time = observation.time;
      map_times(observation);
      if (observation.text.size() > kMaxTextBytes) writer_.count(Problem::long_name);
      // The kernel's names have 15 bytes, and each child copies its parent's.
      const bool is_name = observation.kind == Observed::found || observation.kind == Observed::named;
      observation.text = observation.text.substr(0, is_name ? kLongestTaskName : kMaxTextBytes);
      if (in.ok() && has_room_for(observation)) take(observation);
    }
    until_ = std::max(until_, until);
    // A stream's progress may be far ahead of its observations, as that of Tracy's clients is.
    samples_.catch_up(observed_until_ = std::max(observed_until_, until));
    flush();
    return in.ok();
  }

  void name_sites(Bytes body) {
    writer_.add_site_budget(body.size());
    for (ByteReader in(body); !in.done();) {
      SiteRecord site = SiteRecord::read(in);
      if (in.ok()) correlator.take_site(site);
      if (!in.ok() || site.module.empty() || site.id == 0 || site.module.size() > kMaxTextBytes ||
          site.unit == kFrameUnit)
        continue;
      const std::vector<CodeFrame> frames = shared_.symbols.frames_at(std::string(site.module), site.address, writer_);
      if (frames.empty()) continue;
      const CodeFrame& frame = frames[0];
      site.name = frame.name;
      site.function = frame.signature;
      site.file = frame.own_line != 0 ? frame.own_file : frame.file;
      site.line = frame.own_line != 0 ? frame.own_line : frame.line;
      writer_.add_site(site);
    }
    flush();
  }

  void forget(Nanos time) {
    samples_.forget(time);
    waits_.forget(time);
    scheduler_.forget(time);
    flush();
  }

  void finish(Nanos time) {
    samples_.finish();
    waits_.finish();
    forget(time);
  }

  /// A server that has nothing to observe sends only its progress.
  void catch_up(Nanos time) {
    until_ = std::max(until_, time);
    correlator.catch_up(time);
  }

  void flush() {
    if (lost_ != 0) writer_.remark({.lost_records = std::exchange(lost_, 0)});
    shared_.symbols.flush(writer_);
    writer_.flush();
  }

  /// A relay passes a chunk on as soon as it has been taken, and must send the chunk's symbols first.
  void flush_symbols() { shared_.symbols.flush(writer_); }

  [[nodiscard]] Nanos clock_error() const {
    return writer_.dictionary().clocks.fit_of(writer_.stream().source.machine).error;
  }
  [[nodiscard]] bool is_of_server() const { return writer_.stream().pid != 0; }

 private:
  void map_times(Observation& observation) const {
    observation.time = writer_.mapped(observation.time);
    if (observation.kind == Observed::overflow) observation.number = writer_.mapped(observation.number);
  }

  /// Once the capture has reached its limit on tracks, only the threads that were active shortly before are still
  /// followed.
  bool has_room_for(const Observation& observation) {
    const size_t tracks = writer_.tracks_in_capture();
    if (tracks < size_t{kMaxTracks} / 2 || observation.thread == 0) return true;
    if (tracks < kMaxTracks) followed_.insert(observation.thread);
    if (!followed_.contains(observation.thread)) {
      writer_.count(Problem::too_many_tracks);
      return false;
    }
    if (observation.kind == Observed::died) followed_.erase(observation.thread);
    return true;
  }

  void take(const Observation& observation) {
    if (observation.kind == Observed::note)
      writer_.remark({std::string(observation.text), (observation.code & Observation::kWarning) != 0});
    if (observation.kind == Observed::lost)
      lost_ += static_cast<uint64_t>(std::clamp<int64_t>(observation.number, 0, kMaxAmount));
    if (observation.kind == Observed::value) charts_.take(observation);
    samples_.take(observation);
    waits_.take(observation);
    scheduler_.take(observation);
  }

  Shared& shared_;
  TrackWriter writer_;
  Scheduler scheduler_{writer_};
  SampleDeriver samples_;
  ObservedWaits waits_{writer_, scheduler_};
  Charts charts_{writer_};
  uint64_t sequence_ = 0;
  Nanos until_ = kStartOfTime;
  Nanos observed_until_ = kStartOfTime;
  uint64_t lost_ = 0;
  std::unordered_set<uint32_t> followed_;

 public:
  std::optional<Nanos> heard_at;  // how far the fastest stream was at this one's latest chunk, once that is needed
  Correlator correlator{writer_, shared_.symbols, shared_.flows};
};

TrackDeriver::TrackDeriver(SymbolSearchPaths search_paths)
    : shared_(new Shared{SymbolTable(std::move(search_paths))}) {}

TrackDeriver::~TrackDeriver() = default;

void TrackDeriver::learn(const Chunk& chunk) {
  if (chunk.header.kind == ChunkKind::symbols) shared_->symbols.learn(chunk.body);
  if (ByteReader in(chunk.body); chunk.header.kind == ChunkKind::source && chunk.header.stream < kMaxStreams)
    shared_->learnt_clocks.set_machine(chunk.header.stream, SourceRecord::read(in).machine);
  if (ByteReader in(chunk.body); chunk.header.kind == ChunkKind::clock)
    shared_->learnt_clocks.add(ClockRecord::read(in));
  if (chunk.header.kind != ChunkKind::observations) return;
  ByteReader head(chunk.body);
  head.get_uint();
  head.get_time();
  if (!head.ok() || !unpack(head.rest(), kMaxStreamChunkBytes, shared_->contents)) return;
  LateNames& late_names = shared_->late_names[chunk.header.stream];
  ByteReader in(shared_->contents);
  for (Nanos time = 0; !in.done();) {
    Observation observation = Observation::read(in, time, shared_->addresses);
    time = observation.time;
    observation.time = shared_->learnt_clocks.map(chunk.header.stream, time);
    if (in.ok()) late_names.learn(observation);
  }
}

bool TrackDeriver::learn_relayed(Bytes chunks) {
  for (Chunk chunk; frame_chunk(chunks, chunk) == ChunkCheck::ok; chunks = chunks.subspan(chunk.size())) {
    if (chunk.header.kind == ChunkKind::symbols && !shared_->symbols.learn_relayed(chunk.body)) return false;
  }
  return true;
}

TrackDeriver::StreamDeriver& TrackDeriver::deriver_for(Indexer& indexer, uint32_t stream) {
  std::unique_ptr<StreamDeriver>& stream_deriver = stream_derivers_[stream];
  if (shared_->scratch == nullptr) shared_->scratch = std::make_unique<BlockWriter>();
  if (stream_deriver == nullptr) stream_deriver = std::make_unique<StreamDeriver>(indexer, stream, *shared_);
  return *stream_deriver;
}

bool TrackDeriver::take(Indexer& indexer, const Chunk& chunk) {
  using enum ChunkKind;
  const ChunkKind kind = chunk.header.kind;
  const bool reports_loss =
      kind == gap || kind == lost ||
      (kind == place && ByteReader(chunk.body).get_uint() != 0 && indexer.streams()[chunk.header.stream].events == 0);
  const bool may_start = kind == observations || kind == sites || kind == progress || kind == last_values ||
                         kind == summary || kind == ChunkKind::pause || reports_loss;
  if (!may_start && (kind != block || !stream_derivers_.contains(chunk.header.stream))) return true;
  StreamDeriver& stream_deriver = deriver_for(indexer, chunk.header.stream);
  const StreamClocks& clocks = indexer.dictionary().clocks;
  stream_deriver.heard_at.reset();
  shared_->has_peers |= indexer.streams()[chunk.header.stream].source.pid_space != 0;
  if (kind == summary) {
    const bool is_sound = stream_deriver.correlator.take_summary(chunk.body);
    stream_deriver.flush_symbols();
    return is_sound;
  }
  stream_deriver.correlator.finish_summary();
  if (kind == observations) return stream_deriver.take_observations(chunk.body);
  if (kind == sites) stream_deriver.name_sites(chunk.body);
  if (kind == last_values) stream_deriver.correlator.take_last_values(chunk.body);
  if (reports_loss) stream_deriver.correlator.note_loss();
  if (kind == gap) stream_deriver.correlator.note_gap();
  if (kind == block) stream_deriver.correlator.note_block(chunk.body);
  if (kind == ChunkKind::pause) {
    ByteReader in(chunk.body);
    const Nanos time = in.get_time();
    if (!in.ok()) return false;
    stream_deriver.correlator.take_pause(clocks.map(chunk.header.stream, time));
  }
  if (kind == progress) stream_deriver.catch_up(clocks.map(chunk.header.stream, ByteReader(chunk.body).get_time()));
  if (kind == progress || stream_deriver.correlator.make_room()) link_flows(stream_deriver);
  stream_deriver.flush_symbols();
  return true;
}

bool TrackDeriver::wants(const Block& block) const {
  return Correlator::wants(block);
}

void TrackDeriver::take_block(Indexer& indexer, TrackIndex track_index, const Block& block,
                              const std::vector<OpenZone>& stack) {
  deriver_for(indexer, indexer.track_at(track_index).stream).correlator.take_block(track_index, block, stack);
}

/// A flow may go from any stream to any other, so flows wait for the slowest stream, but for at most kTimeout behind
/// the fastest.
void TrackDeriver::link_flows(StreamDeriver& open) {
  constexpr Nanos kTimeout = 3 * kSecond;
  if (shared_->has_peers) {
    link_flows_of_peers(open);
  } else if (shared_->flows.has_steps()) {
    Nanos least = kEndOfTime;
    Nanos most = kStartOfTime;
    for (const auto& [stream, stream_deriver] : stream_derivers_) {
      if (!stream_deriver->is_of_server()) continue;
      least = std::min(least, stream_deriver->correlator.time());
      most = std::max(most, stream_deriver->correlator.time());
    }
    shared_->flows.release(std::max(least, most - kTimeout), open.correlator.context);
  }
  open.flush();
}

/// Streams from the network may be minutes apart, since each starts with its history. So flows wait for every stream
/// that is still sending, and at first for those that have yet to connect.
void TrackDeriver::link_flows_of_peers(StreamDeriver& open) {
  constexpr Nanos kTimeToConnect = kSecond;
  constexpr Nanos kLongestSilence = 3 * kSecond;
  constexpr Nanos kSkewOfWallClocks = kSecond;
  Flows& flows = shared_->flows;
  if (const Nanos time = open.correlator.time(); time != kStartOfTime && shared_->first_progress == kEndOfTime)
    shared_->first_progress = time;
  const Nanos error = open.clock_error();
  const Nanos skew = error != kUnknownClockError ? 2 * std::min(error, kSkewOfWallClocks) : kSkewOfWallClocks;
  flows.allow_for(skew, kStartOfTime);
  if (!flows.has_steps()) return;

  Nanos most = kStartOfTime;
  for (const auto& [stream, each] : stream_derivers_) {
    if (each->is_of_server()) most = std::max(most, each->correlator.time());
  }
  Nanos complete = kEndOfTime;
  Nanos until = kEndOfTime;
  for (const auto& [stream, each] : stream_derivers_) {
    if (!each->is_of_server()) continue;
    if (!each->heard_at && most != kStartOfTime) each->heard_at = most;
    complete = std::min(complete, each->correlator.time());
    if (most - each->heard_at.value_or(most) < kLongestSilence) until = std::min(until, each->correlator.time());
  }
  if (complete != kEndOfTime && most < shared_->first_progress + kTimeToConnect) complete = until = kStartOfTime;
  flows.allow_for(skew, complete);
  flows.release(until, open.correlator.context);
}

void TrackDeriver::end(Indexer& /*indexer*/, uint32_t stream, Nanos time) {
  const auto entry = stream_derivers_.extract(stream);
  if (entry.empty()) return;
  entry.mapped()->correlator.end(time);
  link_flows(*entry.mapped());
  entry.mapped()->finish(time);
}

const std::string& TrackDeriver::first_mismatch() const {
  return shared_->symbols.first_mismatch();
}

bool TrackDeriver::has_missed_names() const {
  return std::ranges::any_of(shared_->late_names, [](const auto& each) { return each.second.were_missed(); });
}

Modules& TrackDeriver::modules() {
  return shared_->symbols.modules();
}

bool TrackDeriver::has_found_symbols() const {
  return shared_->symbols.has_found_any();
}

}  // namespace kymo::derive
