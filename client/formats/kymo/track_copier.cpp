#include "client/formats/kymo/track_copier.hpp"

#include <set>

#include "client/analysis/cut_window.hpp"
#include "client/capture/storage/chunk_scanner.hpp"
#include "client/formats/kymo/block_cutter.hpp"
#include "client/formats/kymo/boots.hpp"
#include "client/formats/kymo/copy_filter.hpp"
#include "client/formats/kymo/cut_edges.hpp"
#include "client/formats/kymo/stripping.hpp"

namespace kymo::formats {
namespace {

bool has_own_time(EventKind kind) {
  return kind == EventKind::digital || kind == EventKind::analog || kind == EventKind::packet;
}

/// Whether queries cut other tracks' zones by this track.
bool is_gate(const Snapshot& snapshot, const Track& track) {
  if (track.kind == TrackKind::schedule)
    return track.process == kNoProcess || !snapshot.processes[track.process].is_foreign;
  return track.kind == TrackKind::state || track.kind == TrackKind::task_states || track.kind == TrackKind::carrier;
}

CutEdges edges_of(const CutOptions& cut_options) {
  Reader reader(cut_options.capture);
  return {reader, cut_options.snapshot, cut_options.kept, clipped(cut_options.range, window_of(cut_options.snapshot))};
}

}  // namespace

class TrackCopier::Copier final : BlockCutter::Editor {
 public:
  Copier(CutOptions cut_options, Indexer& indexer)
      : cut_options_(std::move(cut_options)),
        snapshot_(cut_options_.snapshot),
        dictionary_(cut_options_.capture.dictionary),
        indexer_(indexer),
        edges_(edges_of(cut_options_)),
        boots_(boots_of(cut_options_.capture, snapshot_)),
        first_stream_(indexer.next_stream()),
        streams_(snapshot_.streams.size(), kNotCopied),
        new_indices_(snapshot_.tracks.size(), kNoTrack) {
    if (cut_options_.merged != nullptr) tools_.move = cut_options_.merged->move;
  }

  Status run(const OnProgress& on_progress) {
    constexpr double kFirstShare = 0.1;
    for (TrackIndex track_index{0}; track_index < cut_options_.kept.size(); ++track_index) {
      if (cut_options_.kept[track_index]) declare(track_index);
    }
    if (!scan([&](double done) { return on_progress(kFirstShare * done); }, &Copier::survey) ||
        !scan([&](double done) { return on_progress(kFirstShare + (1 - kFirstShare) * done); }, &Copier::copy))
      return cancelled();
    if (!cut_options_.capture.store.is_intact())
      return Error{"the capture's file has been overwritten since it was opened"};
    for (auto& [key, track] : tracks_) {
      select(track.index);
      const Nanos stream_end = std::min(snapshot_.streams[current_->stream].end, range_.to);
      track.cutter.finish(current_->roots.empty() ? kStartOfTime : current_->roots.back().end, stream_end);
    }
    return {};
  }

  [[nodiscard]] TrackIndex new_index(TrackIndex track_index) const { return new_indices_[track_index]; }

  void add(const std::vector<CausalLink>& links) {
    const auto [stream, last_id] = tracks_.rbegin()->first;
    const Nanos time = std::min(snapshot_.streams[stream].end, range_of(stream).to);
    const TrackRecord record{
        .id = std::max(last_id + 1, kFirstTrackId), .kind = TrackKind::pools, .start = moved(time)};
    append(stream, ChunkKind::track, [&](Buffer& body) { record.write(body); });
    TrackOutput output(tools_, record.id, 0, {}, 0, writer_for(stream, record.id));
    output.open(time, {}, false);
    for (const CausalLink& link : links) {
      link.write(text_ = {});
      output.add(make_symbol(EventKind::link), time, {0, as_text(text_.written())});
    }
    output.close();
  }

  void finish() {
    bool has_remarks = false;
    for (uint32_t number = 0; number < streams_.size(); ++number) {
      if (streams_[number] == kNotCopied) continue;
      for (const Remark& remark : snapshot_.remarks) {
        if (has_remarks) break;
        if (remark.topic == Remark::Topic::gpu_request) continue;  // a cut may lack what was found
        const Remark copy{cut_options_.strips ? stripped(remark.text, snapshot_) : remark.text, remark.is_warning};
        append(number, ChunkKind::remark, [&](Buffer& body) { copy.write(body); });
      }
      has_remarks = true;
      const Stream& stream = snapshot_.streams[number];
      const Nanos to = range_of(number).to;
      const bool is_early = stream.ending == Ending::none || stream.end > to;
      append(number, ChunkKind::end, [&](Buffer& body) {
        EndRecord{moved(std::min(stream.end, to)),
                  is_early && !stream.is_imported ? Ending::client_stopped : stream.ending,
                  is_early ? -1 : stream.end_code}
            .write(body);
      });
    }
  }

 private:
  static constexpr uint32_t kNotCopied = UINT32_MAX;  // as a stream's new number

  using InStream = std::pair<uint32_t, uint32_t>;

  struct CopiedTrack {
    TrackIndex index{0};
    BlockCutter cutter;
    uint64_t first_block = 0;          // a file may hold the blocks of earlier derivations too
    std::optional<CopyFilter> copies;  // for a carrier that is cut
  };

  void append(uint32_t stream, ChunkKind kind, const std::function<void(Buffer&)>& write_body) {
    Buffer chunk;
    put_chunk(chunk, kind, write_body);
    kind >= ChunkKind::annotations ? indexer_.append_derived(streams_[stream], kind, chunk.written())
                                   : indexer_.append(streams_[stream], chunk.written());
  }

  TrackOutput::Write writer_for(uint32_t stream, uint32_t id) {
    return [this, number = streams_[stream], id](MutableBytes chunk) {
      id < kFirstTrackId ? indexer_.append(number, chunk) : indexer_.append_derived(number, ChunkKind::block, chunk);
    };
  }

  [[nodiscard]] Nanos moved(Nanos time) const {
    const bool is_unbounded = time == kStartOfTime || time == kEndOfTime;
    return is_unbounded ? time : tools_.move(time);
  }

  /// The range to copy from a stream, within that stream's own window: the source may itself be a cut.
  [[nodiscard]] Range range_of(uint32_t stream) const {
    return clipped(cut_options_.range, window_of(snapshot_.streams[stream]));
  }

  /// The range to copy from a stream's gate tracks. A merged capture has no single window that would keep queries out
  /// of the extra context, so it gets none.
  [[nodiscard]] Range context_for(uint32_t stream) const {
    if (cut_options_.outdated != nullptr) return range_of(stream);
    return clipped(edges_.context(), context_of(snapshot_.streams[stream]));
  }

  [[nodiscard]] uint64_t key_of(ProcessIndex process) const {
    return process != kNoProcess ? uint64_t{first_stream_} << 32U | (process + 1) : 0;
  }

  [[nodiscard]] bool is_overflow(const Track& track) const {
    return track.kind == TrackKind::spans && dictionary_.text(track.unit) == kOverflowUnit;
  }

  void select(TrackIndex track_index) {
    current_index_ = track_index;
    current_ = snapshot_.tracks[track_index].get();
    range_ = range_of(current_->stream);
  }

  void declare_stream(uint32_t number) {
    const Stream& stream = snapshot_.streams[number];
    streams_[number] = indexer_.next_stream();
    const Range range = range_of(number);
    const Range context = context_for(number);
    const uint32_t recording = recordings_.try_emplace(stream.origin.recording, streams_[number]).first->second;
    SourceRecord source = stream.source;
    if (cut_options_.merged != nullptr) source.machine = cut_options_.merged->machines[stream.machine];
    if (source.machine != 0 || source.pid_space != 0 || source.is_relayed)
      indexer_.append_own(streams_[number], ChunkKind::source, [&](Buffer& body) { source.write(body); });
    append(number, ChunkKind::origin, [&](Buffer& body) {
      OriginRecord{{recording, moved(range.from), moved(range.to), moved(context.from), moved(context.to)},
                   key_of(stream.process),
                   stream.begin < range.to ? moved(std::max(stream.begin, range.from)) : kEndOfTime}
          .write(body);
    });
    append(number, ChunkKind::process, [&](Buffer& body) {
      const Nanos start = std::min(stream.start, range.to);
      const Nanos unix_start =
          stream.unix_start != 0 && is_time(stream.unix_start) ? stream.unix_start + (start - stream.start) : 0;
      // An empty host name means that the stream was imported.
      const bool hides_host = cut_options_.strips && !stream.host.empty();
      const std::string host = hides_host ? stripped_host(stream.machine) : stream.host;
      const std::string_view boot = cut_options_.strips ? std::string_view() : boots_[stream.machine];
      const uint32_t rank = stream.process != kNoProcess ? snapshot_.processes[stream.process].rank : kNoRank;
      ProcessRecord{stream.pid, moved(start), unix_start, stream.name, host, boot, rank}.write(body);
    });
    if (stream.lost_events != 0)
      append(number, ChunkKind::gap, [&](Buffer& body) { body.put_uint(stream.lost_events); });
    if (stream.lost_records != 0)
      append(number, ChunkKind::remark, [&](Buffer& body) { Remark{.lost_records = stream.lost_records}.write(body); });
  }

  void declare(TrackIndex track_index) {
    const Track& track = *snapshot_.tracks[track_index];
    if (streams_[track.stream] == kNotCopied) declare_stream(track.stream);
    if (track.kind == TrackKind::process) process_tracks_[{track.stream, track.process}] = track.id;
    const auto id_of = [&](TrackIndex other) { return snapshot_.tracks[other]->id; };
    const TrackIndex subject = track.kind == TrackKind::zones ? track.parent : track.subject;
    TrackRecord record{track.id,
                       track.kind,
                       process_tracks_[{track.stream, track.process}],
                       track.system_id,
                       track.precision,
                       track.process != kNoProcess && snapshot_.processes[track.process].is_foreign,
                       moved(track.kind == TrackKind::zones ? std::min(track.start, track.first_seen) : track.start),
                       track.name,
                       dictionary_.text(track.event),
                       dictionary_.text(track.unit),
                       track.parent != kNoTrack ? id_of(track.parent) : 0,
                       subject != kNoTrack ? id_of(subject) + 1 : 0,
                       track.kind == TrackKind::process ? key_of(track.process) : 0,
                       track.is_accounted};
    record.clock_error = track.clock_error;
    if (track.kind == TrackKind::process) {
      const Process& process = snapshot_.processes[track.process];
      record.parent_pid = process.parent_pid;
      record.rank = process.rank;
      if (!cut_options_.strips) std::tie(record.command, record.title) = std::tie(process.command, process.title);
    }
    append(track.stream, ChunkKind::track, [&](Buffer& body) { record.write(body); });
    new_indices_[track_index] = indexer_.track_for(streams_[track.stream], track.id);

    Range range = is_gate(snapshot_, track) ? context_for(track.stream) : range_of(track.stream);
    // Overflow spans are written when they end, however late that is.
    if (is_overflow(track)) range.to = kEndOfTime;
    const bool is_thread = track.kind == TrackKind::zones;
    const bool has_allocations =
        (track.kind == TrackKind::traces || track.kind == TrackKind::zone_traces) && track.parent != kNoTrack;
    TrackOutput output(tools_, track.id, is_thread ? track.system_id : 0, is_thread ? track.name : std::string_view(),
                       track.is_of_handlers ? kBlockOfHandlers : 0, writer_for(track.stream, track.id));
    auto memory = has_allocations ? std::make_unique<LiveMemory>(dictionary_, track.stream) : nullptr;
    CopiedTrack copied{track_index, {range, *this, std::move(output), std::move(memory)}};
    if (Reader reader(cut_options_.capture); track.kind == TrackKind::carrier && range != range_of(track.stream))
      copied.copies.emplace(reader, track, range_of(track.stream));
    tracks_.try_emplace({track.stream, track.id}, std::move(copied));
  }

  bool scan(const OnProgress& on_progress, void (Copier::*take)(const Chunk&, uint64_t)) {
    constexpr uint64_t kBytesPerProgressReport = 256 << 10U;
    ChunkScanner scanner(cut_options_.capture.store, sizeof(Preamble));
    Chunk chunk;
    std::optional<Problem> skipped;
    for (uint64_t offset = 0, next_report_at = 0; scanner.next(chunk, offset, skipped) && offset < snapshot_.bytes;) {
      if (skipped == Problem::damaged_chunk && take == &Copier::copy) indexer_.count(*skipped);
      if (chunk.header.kind == ChunkKind::clock && take == &Copier::copy) copy_clock(chunk);
      if (chunk.header.stream < streams_.size() && streams_[chunk.header.stream] != kNotCopied)
        (this->*take)(chunk, offset);
      if (offset < next_report_at) continue;
      next_report_at = offset + kBytesPerProgressReport;
      if (!on_progress(static_cast<double>(offset) / static_cast<double>(snapshot_.bytes))) return false;
    }
    return true;
  }

  /// The first pass: copies the sites, since a later site may give an earlier one its name, and finds the first block
  /// of each derived track.
  void survey(const Chunk& chunk, uint64_t offset) {
    const uint32_t stream = chunk.header.stream;
    if (chunk.header.kind == ChunkKind::sites) {
      append(stream, ChunkKind::sites, [&](Buffer& body) {
        if (cut_options_.strips) return strip_sites(chunk.body, body);
        body.put_bytes(chunk.body);
      });
    }
    if (chunk.header.kind != ChunkKind::block) return;
    ByteReader in(chunk.body);
    const BlockHeader header = BlockHeader::read(in);
    const auto found = tracks_.find({stream, header.thread});
    if (found != tracks_.end() && header.thread >= kFirstTrackId && header.sequence == 0)
      found->second.first_block = offset;
  }

  /// A cut keeps the fits and the measurements, but needs no knots, since its times are mapped already. A merge writes
  /// fits of its own.
  void copy_clock(const Chunk& chunk) {
    ByteReader in(chunk.body);
    ClockRecord record = ClockRecord::read(in);
    record.knots.clear();
    if (in.ok() && cut_options_.merged == nullptr)
      indexer_.append_own(0, ChunkKind::clock, [&](Buffer& body) { record.write(body); });
  }

  void copy(const Chunk& chunk, uint64_t offset) {
    const uint32_t stream = chunk.header.stream;
    if (chunk.header.kind == ChunkKind::last_values) {
      append(stream, ChunkKind::last_values, [&](Buffer& body) {
        for (ByteReader in(chunk.body); !in.done();) {
          LastValueRecord record = LastValueRecord::read(in);
          record.time = moved(dictionary_.clocks.map(stream, record.time));
          if (in.ok() && record.time < moved(range_of(stream).to)) record.write(body);
        }
      });
    }
    if (chunk.header.kind != ChunkKind::block) return;
    const auto found = tracks_.find({stream, ByteReader(chunk.body).get_uint32()});
    if (found == tracks_.end() || offset < found->second.first_block) return;
    if (!dictionary_.clocks.decode(stream, chunk.body, block_)) return indexer_.count(Problem::damaged_chunk);
    if (cut_options_.strips) strip_texts(block_);
    select(found->second.index);
    if (is_overflow(*current_) && !block_.stack.empty() && block_.stack[0].begin >= range_.to) return;
    if (current_->kind == TrackKind::core || current_->kind == TrackKind::task_states) renumber_sites();
    if (found->second.copies && !found->second.copies->apply(block_)) return;
    found->second.cutter.take(block_);
  }

  /// A track's index in the new capture, or kNoTrack if the track is not copied or does not exist.
  [[nodiscard]] TrackIndex renumbered(TrackIndex track_index) const {
    return track_index < new_indices_.size() ? new_indices_[track_index] : kNoTrack;
  }

  [[nodiscard]] const Site& site_for(Symbol symbol) const {
    return dictionary_.site(dictionary_.label(dictionary_.label_of(current_->stream, site_of(symbol))).site);
  }

  /// Writes again the sites that refer to a track, whose index has changed.
  void renumber_sites() {
    for (const Symbol symbol : block_.palette) {
      if (kind_of(symbol) != EventKind::begin || !renumbered_sites_.emplace(current_->stream, site_of(symbol)).second)
        continue;
      const Site& site = site_for(symbol);
      const std::string& name = dictionary_.text(site.name);
      if (!site.track) continue;
      append(current_->stream, ChunkKind::sites, [&](Buffer& body) {
        SiteRecord{site_of(symbol),
                   stored_reference(renumbered(*site.track)),
                   site.color,
                   name,
                   dictionary_.text(site.function),
                   dictionary_.text(site.file),
                   dictionary_.text(site.unit)}
            .write(body);
      });
    }
  }

  /// The time that the program has given a signal, on the source capture's clock.
  [[nodiscard]] Nanos own_time(const Payload& payload) const {
    return payload.number > 0 ? dictionary_.clocks.map(current_->stream, payload.number) : payload.number;
  }

  bool edit_link(Payload& payload) {
    std::optional<CausalLink> link = CausalLink::read(payload.text, new_indices_.size());
    if (!link || new_indices_[link->from] == kNoTrack || new_indices_[link->to] == kNoTrack) return false;
    if (link->to_time < range_.from || link->from_time >= range_.to) return false;
    if (cut_options_.outdated != nullptr && link->kind == CausalLink::Kind::flow &&
        cut_options_.outdated->arrows.contains({link->to_time, link->name}))
      return false;
    CausalLink{link->kind,
               new_indices_[link->from],
               moved(link->from_time),
               new_indices_[link->to],
               moved(link->to_time),
               link->wait,
               renumbered(link->from_row),
               renumbered(link->to_row),
               link->name}
        .write(text_ = {});
    payload.text = as_text(text_.written());
    return true;
  }

  bool edit_repair(Payload& payload) {
    ByteReader in(as_bytes(payload.text));
    const TrackIndex track_index = renumbered(TrackIndex(in.get_uint32(kMaxTracks)));
    const Nanos time = in.get_time();
    if (track_index == kNoTrack || time < range_.from || time > range_.to) return false;
    const auto problem = static_cast<Problem>(payload.number);
    if (cut_options_.outdated != nullptr && (problem == Problem::end_without_flow || problem == Problem::reused_id) &&
        cut_options_.outdated->repairs.contains(time))
      return false;
    (text_ = {}).put_uint(track_index);
    text_.put_int(moved(time));
    payload.text = as_text(text_.written());
    return true;
  }

  std::optional<uint32_t> edit(Symbol symbol, Payload& payload) override {
    const EventKind kind = kind_of(symbol);
    if ((kind == EventKind::link && !edit_link(payload)) || (kind == EventKind::repair && !edit_repair(payload)))
      return std::nullopt;
    if (has_own_time(kind) && payload.number > 0 && is_time(payload.number)) payload.number = moved(own_time(payload));
    if (current_->kind != TrackKind::samples) return current_->kind == TrackKind::zones ? 1 : 0;
    const bool counts = kind == EventKind::zone_amount && dictionary_.text(site_for(symbol).name) == kSamplesMetric;
    return counts ? static_cast<uint32_t>(payload.number) : 0;
  }

  BlockCutter::Keep keeps_outside(Symbol symbol, Nanos time, const Payload& payload) override {
    using enum BlockCutter::Keep;
    const EventKind kind = kind_of(symbol);
    // Arrows and repairs are written once they are known, which may be long after. `edit` looks at their own times.
    if (kind == EventKind::link || kind == EventKind::repair) return at_edge;
    if (has_own_time(kind)) {
      time = time_of_signal(own_time(payload), time).value_or(time);
      return range_.overlaps(time, time) || edges_.has_point(current_index_, time, false) ? at_edge : no;
    }
    if (kind == EventKind::overhead || kind == EventKind::interrupt) {
      const Nanos begin = time - std::clamp<Nanos>(payload.number, 0, time - kEarliestTime);
      return range_.overlaps(begin, begin) ? at_its_time : no;
    }
    const bool is_point =
        kind == EventKind::counter_integer || kind == EventKind::counter_real || kind == EventKind::frame;
    return is_point && edges_.has_point(current_index_, time, kind == EventKind::frame) ? at_its_time : no;
  }

  const CutOptions cut_options_;
  const Snapshot& snapshot_;
  Dictionary& dictionary_;
  Indexer& indexer_;
  const CutEdges edges_;
  const IndexedVector<MachineIndex, std::string> boots_;
  const uint32_t first_stream_;
  std::vector<uint32_t> streams_;                      // by source stream: its number in the new capture
  IndexedVector<TrackIndex, TrackIndex> new_indices_;  // by source track
  std::map<uint32_t, uint32_t> recordings_;            // from old to new recording numbers
  BlockTools tools_;
  std::map<InStream, CopiedTrack> tracks_;
  std::map<InStream, uint32_t> process_tracks_;
  std::set<InStream> renumbered_sites_;
  Block block_;
  Buffer text_;

  // The track that is being cut, and its stream's range.
  TrackIndex current_index_{0};
  const Track* current_ = nullptr;
  Range range_;
};

TrackCopier::TrackCopier(CutOptions cut_options, Indexer& indexer)
    : copier_(std::make_unique<Copier>(std::move(cut_options), indexer)) {}

TrackCopier::~TrackCopier() = default;

Status TrackCopier::copy(const OnProgress& on_progress) {
  return copier_->run(on_progress);
}

TrackIndex TrackCopier::new_index(TrackIndex track_index) const {
  return copier_->new_index(track_index);
}

void TrackCopier::add(const std::vector<CausalLink>& links) {
  copier_->add(links);
}

void TrackCopier::finish() {
  copier_->finish();
}

}  // namespace kymo::formats
