// Builds a capture from the chunks of its streams: stores the chunks, and keeps an index tree for each track and
// series.
#pragma once

#include <map>
#include <tuple>

#include "client/capture/index/series_indexer.hpp"
#include "client/capture/index/track_indexer.hpp"
#include "client/capture/model/late_names.hpp"
#include "client/capture/model/process_registry.hpp"
#include "client/capture/storage/manifest.hpp"

namespace kymo::capture {

class Indexer;
struct PreparedBlock;

/// The indexer's interface to client/derive. A deriver turns observations, and events that span threads, into tracks,
/// and finds the names of code addresses. It appends its results to the indexer as chunks.
class Deriver {
 public:
  Deriver() = default;
  virtual ~Deriver() = default;
  Deriver(const Deriver&) = delete;
  Deriver& operator=(const Deriver&) = delete;

  /// Before a capture is indexed again, is shown each of its chunks, for the names that came after their code had run.
  virtual void learn(const Chunk& chunk) = 0;
  /// Processes any chunk that a stream has sent. Returns false if the chunk is damaged.
  virtual bool take(Indexer& indexer, const Chunk& chunk) = 0;
  /// Whether a thread's block has events that `take_block` needs.
  [[nodiscard]] virtual bool wants(const Block& block) const = 0;
  /// Processes a thread's block, before `take` gets the block's chunk. `stack` has the zones that were open at the
  /// block's start, unless the block is a checkpoint. `block` is the indexer's own buffer, so no other block may be
  /// appended during the call.
  virtual void take_block(Indexer& indexer, TrackIndex track_index, const Block& block,
                          const std::vector<OpenZone>& stack) = 0;
  /// Finishes the stream's derived tracks. May be called more than once for the same stream.
  virtual void end(Indexer& indexer, uint32_t stream, Nanos time) = 0;
};

/// Every capture is built by this class. It validates the streams' chunks, and writes index chunks between them. Only
/// one thread may use an indexer.
class Indexer {
 public:
  /// Continues from `manifest`, which covers all that was indexed before. An empty store gets its preamble. With a
  /// `deriver`, chunks that were derived earlier are skipped.
  Indexer(Store& store, Dictionary& dictionary, Manifest manifest = {}, Deriver* deriver = nullptr);

  /// The number for a stream whose process chunk is about to be appended.
  [[nodiscard]] uint32_t next_stream() const { return static_cast<uint32_t>(streams_.size()); }

  /// Sets a verified chunk's stream number to `stream`, and stores and indexes the chunk.
  void append(uint32_t stream, MutableBytes bytes, PreparedBlock* prepared = nullptr);
  /// Stores and indexes a chunk that the deriver has made. Fills in the chunk's header.
  void append_derived(uint32_t stream, ChunkKind kind, MutableBytes bytes);
  /// Stores and indexes a chunk that only a client writes, and that cannot be derived again: a `source`, a `clock` or
  /// a `remark`.
  void append_own(uint32_t stream, ChunkKind kind, const std::function<void(Buffer&)>& write_body);
  /// Stores whole `attachment` chunks.
  void attach(Bytes chunks);
  /// The index of the stream's track with this id. Adds the track if it is new, or returns kNoTrack past kMaxTracks.
  /// `name` is only for the warning about that.
  TrackIndex track_for(uint32_t stream, uint32_t id, std::string_view name = {});
  /// The index of the stream's track with this id, or kNoTrack if there is none yet.
  [[nodiscard]] TrackIndex find_track(uint32_t stream, uint32_t id) const;
  [[nodiscard]] size_t count_tracks() const { return tracks_.size(); }
  [[nodiscard]] const Track& track_at(TrackIndex track_index) const { return tracks_[track_index].state(); }
  [[nodiscard]] Dictionary& dictionary() const { return dictionary_; }
  /// Indexes a chunk that the store already has.
  void index(const Chunk& chunk, uint64_t offset, PreparedBlock* prepared = nullptr);

  /// Ends a stream that will send no end chunk. An ending of `dropped` or `killed` may be replaced by a later call.
  void end_stream(uint32_t stream, Ending ending);
  void count(Problem problem, uint64_t times = 1) { problems_[static_cast<size_t>(problem) % kProblemKinds] += times; }
  /// Counts something that a limit leaves out. The first for each problem is named in a warning; `kind` is its noun.
  void count_past_limit(Problem problem, std::string_view kind, std::string_view name);
  /// Sets `Track::complete_until`.
  void note_complete(TrackIndex track_index, Nanos time) {
    if (track_at(track_index).complete_until != time) tracks_[track_index].edit().complete_until = time;
  }
  /// Records that the index had to be rebuilt. This counts once, however much of the index is damaged.
  void note_rebuilding() { problems_[static_cast<size_t>(Problem::rebuilt_index)] = 1; }

  /// Seals all growing leaves and appends a manifest, so that the data so far opens without being indexed again.
  /// `append` does this from time to time.
  void write_manifest();

  [[nodiscard]] const std::vector<Stream>& streams() const { return streams_; }
  /// The number of stack samples that this indexer has been given.
  [[nodiscard]] uint64_t samples() const { return samples_; }
  std::shared_ptr<const Snapshot> snapshot();

 private:
  /// The last two members are the stream, and the series' name or track.
  using SeriesKey = std::tuple<SeriesKind, Signal, uint32_t, uint32_t>;

  struct Tracks {
    std::map<uint32_t, TrackIndex> tracks;  // by their id in the stream
    std::vector<SeriesIndex> series;
    std::vector<TrackIndex> certain;  // the tracks without `may_have_lost_events`
    Nanos stored_progress = kStartOfTime;
    bool has_times = false;    // a chunk with times has been read
    uint64_t process_key = 0;  // from the stream's `origin` chunk
  };

  bool read_chunk(const Chunk& chunk, uint64_t offset, PreparedBlock* prepared = nullptr);
  bool read_block(uint32_t stream, Bytes body, Extent extent, PreparedBlock* prepared);
  void take_block(uint32_t stream, Extent extent, const LeafBuilder* part);
  TrackIndexer::Outcome add_block(TrackIndex track_index, Extent extent, const LeafBuilder* part);
  /// Runs LateNames on `block_`. Returns true if the block may use names that were admitted past the dictionary's
  /// limit, in which case a summary that was prepared ahead cannot be used.
  bool admit_late_names(uint32_t stream);
  /// Reads a time on the stream's own clock, and returns it on the capture's.
  Nanos read_time(uint32_t stream, ByteReader& in) const { return dictionary_.clocks.map(stream, in.get_time()); }
  void end_process(const Track& track, Nanos time);
  void close_stream(uint32_t stream, Ending ending);

  // In indexer_records.cpp.
  void read_sites(uint32_t stream, ByteReader& in);
  bool read_track(uint32_t stream, ByteReader& in);
  void relate(TrackIndex track_index, const TrackRecord& record);
  void read_remark(uint32_t stream, ByteReader& in);
  void add_remark(Remark remark);
  bool read_source(uint32_t stream, ByteReader& in);
  void read_bookmark(uint32_t stream, ByteReader& in);
  bool is_repeated(const Bookmark& bookmark, Nanos earliest);
  /// Truncates a name to kMaxTextBytes, and counts a problem if it was longer.
  std::string_view bounded(std::string_view name);

  // In indexer_points.cpp.
  void read_points(uint32_t stream, TrackIndex track_index);
  void read_last_values(uint32_t stream, ByteReader& in);
  void read_point(SeriesIndex series_index, Symbol symbol, Point&& point);
  void read_message_attribute(uint32_t stream, TrackIndex track_index, uint32_t site, std::string_view text);
  void read_problem(uint32_t site, const Point& point);
  void read_own_time(uint32_t stream, Point& point);
  void read_link(const Point& point);
  void read_repair(const Point& point);
  void add_point(SeriesIndex series_index, Point&& point);
  /// Finds or adds a series. Returns kNoSeries past kMaxSeries.
  SeriesIndex series_for(SeriesKind kind, uint32_t stream, TrackIndex track_index, uint32_t site = 0,
                         Signal signal = Signal::none);
  SeriesIndex add_series(Series series);

  Store& store_;
  Dictionary& dictionary_;
  Deriver* deriver_;
  ProcessRegistry registry_;
  LateNames late_names_;
  bool has_refused_name_ = false;
  bool has_admitted_name_ = false;
  std::vector<Remark> remarks_;
  std::vector<Stream> streams_;
  std::vector<Tracks> stream_tracks_;
  IndexedVector<TrackIndex, TrackIndexer> tracks_;
  IndexedVector<SeriesIndex, SeriesIndexer> series_;
  std::map<SeriesKey, SeriesIndex> series_indices_;
  std::multimap<TrackIndex, TrackIndex> tracks_by_subject_;  // tracks by their subjects
  std::map<TrackIndex, std::string> message_attributes_;     // the attribute list for a thread's next message
  ProblemCounts problems_;
  Annotations annotations_;
  std::vector<Attachment> attachments_;
  /// The bookmarks of suspends and other clock changes, each with the earliest time at which the change can have
  /// happened.
  std::vector<std::pair<Bookmark, Nanos>> clock_changes_;
  Block block_;
  uint64_t next_manifest_at_;
  uint64_t points_since_sealing_ = 0;
  uint64_t leaf_growth_ = 0;  // since all leaves were last sealed
  uint64_t open_zones_ = 0;
  uint64_t samples_ = 0;
};

}  // namespace kymo::capture
