#include "client/formats/export/capture/transplant.hpp"

#include <set>

#include "client/capture/chunk_scanner.hpp"
#include "client/formats/export/capture/block_cutter.hpp"

namespace kymo {
namespace {

class Transplant {
 public:
  Transplant(const Cutting& cutting, Indexer& indexer)
      : cutting_(cutting),
        snapshot_(cutting.snapshot),
        dictionary_(cutting.capture.dictionary),
        indexer_(indexer),
        streams_(snapshot_.streams.size(), kNowhere),
        places_(snapshot_.threads.size(), kNowhere) {
    tools_.range = cutting.range;
    tools_.shift = cutting.shift;
    tools_.edit = [this](Symbol symbol, Payload& payload) { return edit(symbol, payload); };
    tools_.write = [this](MutableBytes chunk) {
      const uint32_t stream = streams_[current_->stream];
      current_->id < kFirstTrackId ? indexer_.append(stream, chunk)
                                   : indexer_.append_derived(stream, ChunkKind::block, chunk);
    };
  }

  Status run(const OnProgress& on_progress) {
    constexpr double kFirstShare = 0.1;
    for (uint32_t place = 0; place < cutting_.kept.size(); ++place) {
      if (cutting_.kept[place]) declare(place);
    }
    if (!scan([&](double done) { return on_progress(kFirstShare * done); }, &Transplant::survey) ||
        !scan([&](double done) { return on_progress(kFirstShare + (1 - kFirstShare) * done); }, &Transplant::copy))
      return cancelled();
    if (!cutting_.capture.store.is_intact())
      return Error{"the capture's file has been overwritten since it was opened"};
    finish();
    return {};
  }

 private:
  struct Track {
    uint32_t place = 0;
    uint64_t first_block = 0;  // a file may hold the blocks of earlier derivations too
    BlockCutter cutter;
  };

  void append(uint32_t stream, ChunkKind kind, const std::function<void(Buffer&)>& write_body) {
    Buffer chunk;
    put_chunk(chunk, kind, write_body);
    kind >= ChunkKind::annotations ? indexer_.append_derived(streams_[stream], kind, chunk.written())
                                   : indexer_.append(streams_[stream], chunk.written());
  }

  [[nodiscard]] Nanos moved(Nanos time) const { return std::clamp(time + cutting_.shift, kEarliestTime, kLatestTime); }

  void declare_stream(uint32_t number) {
    const Stream& stream = snapshot_.streams[number];
    streams_[number] = indexer_.next_stream();
    append(number, ChunkKind::process, [&](Buffer& body) {
      const Nanos start = std::min(stream.start, cutting_.range.to);
      const Nanos unix_start =
          stream.unix_start != 0 && is_time(stream.unix_start) ? stream.unix_start + (start - stream.start) : 0;
      ProcessRecord{stream.pid, moved(start), unix_start, stream.name, stream.host}.write(body);
    });
    if (stream.lost_events != 0)
      append(number, ChunkKind::gap, [&](Buffer& body) { body.put_uint(stream.lost_events); });
    if (stream.lost_records != 0)
      append(number, ChunkKind::remark, [&](Buffer& body) { Remark{.lost_records = stream.lost_records}.write(body); });
  }

  void declare(uint32_t place) {
    const Thread& track = *snapshot_.threads[place];
    if (streams_[track.stream] == kNowhere) declare_stream(track.stream);
    if (track.role == Role::process) process_tracks_[{track.stream, track.process}] = track.id;
    const auto id_of = [&](uint32_t other) { return snapshot_.threads[other]->id; };
    const uint32_t subject = track.role == Role::zones ? track.parent : track.subject;
    const TrackRecord record{track.id,
                             track.role,
                             process_tracks_[{track.stream, track.process}],
                             track.system_id,
                             track.precision,
                             track.process != kNowhere && snapshot_.processes[track.process].is_foreign,
                             moved(track.start),
                             track.name,
                             dictionary_.text(track.event),
                             dictionary_.text(track.unit),
                             track.parent != kNowhere ? id_of(track.parent) : 0,
                             subject != kNowhere ? id_of(subject) + 1 : 0};
    append(track.stream, ChunkKind::track, [&](Buffer& body) { record.write(body); });
    places_[place] = indexer_.thread_for(streams_[track.stream], track.id);
    tracks_[{track.stream, track.id}].place = place;
  }

  bool scan(const OnProgress& on_progress, void (Transplant::*take)(const Chunk&, uint64_t)) {
    constexpr uint64_t kBytesALook = 256 << 10U;
    ChunkScanner scanner(cutting_.capture.store, sizeof(Preamble));
    Chunk chunk;
    std::optional<Problem> skipped;
    for (uint64_t offset = 0, look_at = 0; scanner.next(chunk, offset, skipped) && offset < snapshot_.bytes;) {
      if (skipped == Problem::damaged_chunk && take == &Transplant::copy) indexer_.count(*skipped);
      if (chunk.header.stream < streams_.size() && streams_[chunk.header.stream] != kNowhere)
        (this->*take)(chunk, offset);
      if (offset < look_at) continue;
      look_at = offset + kBytesALook;
      if (!on_progress(static_cast<double>(offset) / static_cast<double>(snapshot_.bytes))) return false;
    }
    return true;
  }

  /// Sites go first, since a later one may give an earlier one its name.
  void survey(const Chunk& chunk, uint64_t offset) {
    const uint32_t stream = chunk.header.stream;
    if (chunk.header.kind == ChunkKind::sites)
      append(stream, ChunkKind::sites, [&](Buffer& body) { body.put_bytes(chunk.body); });
    if (chunk.header.kind != ChunkKind::block) return;
    ByteReader in(chunk.body);
    const BlockHeader header = BlockHeader::read(in);
    const auto found = tracks_.find({stream, header.thread});
    if (found != tracks_.end() && header.thread >= kFirstTrackId && header.sequence == 0)
      found->second.first_block = offset;
  }

  void copy(const Chunk& chunk, uint64_t offset) {
    const uint32_t stream = chunk.header.stream;
    if (chunk.header.kind == ChunkKind::last_values) {
      append(stream, ChunkKind::last_values, [&](Buffer& body) {
        for (ByteReader in(chunk.body); !in.done();) {
          LastValueRecord record = LastValueRecord::read(in);
          record.time = moved(record.time);
          if (in.ok() && record.time < moved(cutting_.range.to)) record.write(body);
        }
      });
    }
    if (chunk.header.kind != ChunkKind::block) return;
    const auto found = tracks_.find({stream, ByteReader(chunk.body).get_uint32()});
    if (found == tracks_.end() || offset < found->second.first_block) return;
    if (!block_.decode(chunk.body)) return indexer_.count(Problem::damaged_chunk);
    current_ = snapshot_.threads[found->second.place].get();
    if (current_->role == Role::core || current_->role == Role::task_states) renumber_sites();
    found->second.cutter.take(block_, tools_);
  }

  /// For a number that is a place + 1, or 0.
  [[nodiscard]] uint32_t renumbered(uint32_t number) const {
    return number != 0 && number <= places_.size() ? places_[number - 1] + 1 : 0;
  }

  [[nodiscard]] const Site& site_for(Symbol symbol) const {
    return dictionary_.site(dictionary_.label(dictionary_.label_of(current_->stream, site_of(symbol))).site);
  }

  /// Some sites have a track's place as their line.
  void renumber_sites() {
    for (const Symbol symbol : block_.palette) {
      if (kind_of(symbol) != EventKind::begin || !renumbered_sites_.emplace(current_->stream, site_of(symbol)).second)
        continue;
      const Site& site = site_for(symbol);
      const std::string& name = dictionary_.text(site.name);
      if (site.line == 0 || (current_->role == Role::task_states && name != kRunningName)) continue;
      append(current_->stream, ChunkKind::sites, [&](Buffer& body) {
        SiteRecord{site_of(symbol),
                   renumbered(site.line),
                   site.color,
                   name,
                   dictionary_.text(site.function),
                   dictionary_.text(site.file),
                   dictionary_.text(site.unit)}
            .write(body);
      });
    }
  }

  bool edit_link(Payload& payload) {
    std::optional<Link> link = Link::read(payload.text, places_.size());
    if (!link || places_[link->from] == kNowhere || places_[link->to] == kNowhere) return false;
    if (link->from_time < cutting_.range.from || link->to_time >= cutting_.range.to) return false;
    Link{link->kind, places_[link->from],        moved(link->from_time),   places_[link->to], moved(link->to_time),
         link->wait, renumbered(link->from_row), renumbered(link->to_row), link->name}
        .write(text_ = {});
    payload.text = as_text(text_.written());
    return true;
  }

  bool edit_repair(Payload& payload) {
    ByteReader in(as_bytes(payload.text));
    const uint32_t number = renumbered(in.get_uint32(kMaxTracks) + 1);
    const Nanos time = in.get_time();
    if (number == 0 || time < cutting_.range.from || time > cutting_.range.to) return false;
    (text_ = {}).put_uint(number - 1);
    text_.put_int(moved(time));
    payload.text = as_text(text_.written());
    return true;
  }

  std::optional<uint32_t> edit(Symbol symbol, Payload& payload) {
    const EventKind kind = kind_of(symbol);
    if ((kind == EventKind::link && !edit_link(payload)) || (kind == EventKind::repair && !edit_repair(payload)))
      return std::nullopt;
    const bool has_own_time = kind == EventKind::digital || kind == EventKind::analog || kind == EventKind::packet;
    if (has_own_time && payload.number > 0 && is_time(payload.number)) payload.number = moved(payload.number);
    if (current_->role != Role::samples) return current_->role == Role::zones ? 1 : 0;
    const bool counts = kind == EventKind::zone_amount && dictionary_.text(site_for(symbol).name) == kSamplesMetric;
    return counts ? static_cast<uint32_t>(payload.number) : 0;
  }

  void finish() {
    for (auto& [key, track] : tracks_) {
      current_ = snapshot_.threads[track.place].get();
      track.cutter.finish(tools_);
      if (track.cutter.last_values.empty() || (current_->role != Role::zones && current_->role != Role::points))
        continue;
      const auto& values = track.cutter.last_values;
      append(current_->stream, ChunkKind::last_values, [&](Buffer& body) {
        for (const auto& [symbol, record] : values) record.write(body);
      });
    }
    bool has_remarks = false;
    for (uint32_t number = 0; number < streams_.size(); ++number) {
      if (streams_[number] == kNowhere) continue;
      for (const Remark& remark : snapshot_.remarks) {
        if (!has_remarks)
          append(number, ChunkKind::remark, [&](Buffer& body) { Remark{remark.text, remark.is_warning}.write(body); });
      }
      has_remarks = true;
      const Stream& stream = snapshot_.streams[number];
      const bool is_early = stream.ending == Ending::none || stream.end > cutting_.range.to;
      append(number, ChunkKind::end, [&](Buffer& body) {
        EndRecord{moved(std::min(stream.end, cutting_.range.to)),
                  is_early && !stream.host.empty() ? Ending::client_stopped : stream.ending,
                  is_early ? -1 : stream.end_code}
            .write(body);
      });
    }
  }

  using InStream = std::pair<uint32_t, uint32_t>;

  const Cutting& cutting_;
  const Snapshot& snapshot_;
  Dictionary& dictionary_;
  Indexer& indexer_;
  std::vector<uint32_t> streams_;  // their new numbers
  std::vector<uint32_t> places_;   // the tracks' new ones
  std::map<InStream, Track> tracks_;
  std::map<InStream, uint32_t> process_tracks_;
  std::set<InStream> renumbered_sites_;
  BlockCutter::Tools tools_;
  const Thread* current_ = nullptr;
  Block block_;
  Buffer text_;
};

}  // namespace

Status transplant(const Cutting& cutting, Indexer& indexer, const OnProgress& on_progress) {
  return Transplant(cutting, indexer).run(on_progress);
}

}  // namespace kymo
