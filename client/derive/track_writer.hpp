#pragma once

#include <unordered_map>

#include "client/capture/executor/worker.hpp"
#include "client/capture/index/indexer.hpp"
#include "client/namespaces.hpp"
#include "common/format/block_writer.hpp"

namespace kymo::derive {

/// Writes one stream's derived sites and tracks, as chunks for the indexer.
class TrackWriter {
 public:
  /// Several streams' writers may share `scratch`. With a `worker`, the indexing runs on the worker's thread, and other
  /// code must wait for the worker before it uses the indexer.
  TrackWriter(Indexer& indexer, uint32_t stream, BlockWriter& scratch, Worker* worker = nullptr)
      : indexer_(indexer), stream_(stream), scratch_(scratch), worker_(worker) {}

  /// Adds a site, and returns its id. A record that already has an id replaces the stream's site with that id.
  uint32_t add_site(SiteRecord site);
  /// Raises the budget for new sites in proportion to `bytes` of input. Sites need a budget because one byte of input
  /// can be an address in a module with a long name.
  void add_site_budget(size_t bytes);
  [[nodiscard]] bool has_room_for_sites() const { return next_site_ != kMaxSiteId && site_budget_ > 0; }
  [[nodiscard]] size_t tracks_in_capture() const { return settled().count_tracks(); }
  void count(Problem problem) { settled().count(problem); }
  void count_past_limit(Problem problem, std::string_view kind, std::string_view name) {
    settled().count_past_limit(problem, kind, name);
  }
  [[nodiscard]] Dictionary& dictionary() const { return indexer_.dictionary(); }
  [[nodiscard]] const Stream& stream() const { return settled().streams()[stream_]; }
  [[nodiscard]] const Track& track_at(TrackIndex track_index) const { return settled().track_at(track_index); }
  [[nodiscard]] LabelId label_of(uint32_t site) const { return dictionary().label_of(stream_, site); }
  [[nodiscard]] LabelId label_of(const StackRecord& record) const { return dictionary().label_of(stream_, record); }
  /// The capture's time for a time on the stream's own clock. Those of a decoded block's events are the capture's.
  [[nodiscard]] Nanos mapped(Nanos own) const { return dictionary().clocks.map(stream_, own); }

  /// Opens a derived track, and returns its id. `record.id` is ignored.
  uint32_t open(TrackRecord record);
  /// For an importer: opens a thread's track, whose id is `record.id`.
  void open_thread(TrackRecord record);
  /// The track of the stream's thread with this id, or kNoTrack if the capture does not have it yet.
  [[nodiscard]] TrackIndex find_thread(uint32_t id) const {
    return id < kFirstTrackId ? settled().find_track(stream_, id) : kNoTrack;
  }
  void rename(uint32_t track, std::string_view name);
  void set_clock_error(uint32_t track, Nanos error);
  void note_complete(uint32_t track, Nanos time) { settled().note_complete(index_of(track), time); }
  /// Sets those fields of a process's TrackRecord.
  void describe_process(uint32_t track, uint32_t parent_pid, std::string_view command, std::string_view title,
                        uint32_t rank = kNoRank);
  [[nodiscard]] TrackIndex index_of(uint32_t track) const { return settled().track_for(stream_, track); }

  /// Appends an event to a track. A time before the track's last event is raised to that event's time.
  void add(uint32_t track, Symbol symbol, Nanos time, int64_t number = 0, std::string_view text = {});
  /// Gives the track's innermost zone an attribute, whose key is the name of `site`.
  void add_attribute(uint32_t track, uint32_t site, const AttributeValue& value) {
    add(track, make_symbol(value.event_kind(), site), kStartOfTime, value.number, value.event_text());
  }
  void begin(uint32_t track, uint32_t site, Nanos time) {
    time < earliest_ ? inherit(track, site, time) : add(track, make_symbol(EventKind::begin, site), time);
  }
  /// For events from before the capture: tracks that are opened from now on start no earlier than `time`. A zone that
  /// `begin` opens before that, as a track's first, keeps its whole length, but its time counts only from `time` on.
  /// kStartOfTime ends this.
  void set_earliest(Nanos time) { earliest_ = time; }
  /// For a derived track with no open zone: continues at `time` with a zone that has been open since `begin`, even if
  /// the track has had other zones since `begin`. The index gives the zone its whole length, but counts its time only
  /// from `time` on.
  void begin_in_past(uint32_t track, uint32_t site, Nanos begin, Nanos time);
  /// Ends open zones until only `depth` are left.
  void leave(uint32_t track, uint32_t depth, Nanos time);
  /// Stops all open zones as unfinished, because their lengths are unknown.
  void cut(uint32_t track, Nanos time);
  /// Tells the index that the track's open zones have lasted through a gap. Otherwise they stop before the gap.
  void confirm(uint32_t track);
  /// Ends all of the track's zones. The track can no longer be used.
  void close(uint32_t track, Nanos time);
  void count_samples(uint32_t track, int64_t samples) {
    at(track).next.program_events += static_cast<uint32_t>(samples);
  }
  /// Makes sure that the track's next `events` events go into one block. Returns true if they will start the block.
  bool make_room(uint32_t track, size_t events);

  void remark(const Remark& remark);
  /// Appends a derived chunk whose body `write_body` produces.
  void write(ChunkKind kind, const std::function<void(Buffer&)>& write_body);
  void flush();

 private:
  struct Event {
    Symbol symbol;
    uint32_t text_size;
    Nanos time;
    int64_t number;
  };
  struct OpenTrack {
    TrackRecord record;
    BlockHeader next;
    uint32_t depth = 0;
    size_t payload_bytes = 0;
    std::vector<Event> events;
    std::string texts;               // the events' texts, concatenated
    std::vector<StackRecord> stack;  // the zones open before `events`: a thread's, or those begun in the past
  };

  OpenTrack& at(uint32_t track) {
    if (last_ == nullptr || last_->next.thread != track) last_ = &tracks_.at(track);
    return *last_;
  }
  [[nodiscard]] Indexer& settled() const;
  void append(ChunkKind kind, bool is_derived, MutableBytes chunk);
  void inherit(uint32_t track, uint32_t site, Nanos begin);
  void flush_sites();
  static bool write_checkpoint(OpenTrack& track, Buffer& out);
  void flush(OpenTrack& track, uint32_t flags = 0);
  void write_block(OpenTrack& track, uint32_t flags);

  Indexer& indexer_;
  uint32_t stream_;
  BlockWriter& scratch_;
  Worker* worker_;
  Buffer sites_;
  uint32_t next_site_ = kMaxSites;
  int64_t site_budget_ = 0;
  Nanos earliest_ = kStartOfTime;
  uint32_t next_track_ = kFirstTrackId;
  std::unordered_map<uint32_t, OpenTrack> tracks_;
  OpenTrack* last_ = nullptr;
  std::vector<uint32_t> waiting_;  // tracks that have had events since the last `flush`
};

}  // namespace kymo::derive
