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

/// Makes tracks of observations and of events that span threads, and names of addresses, and gives them back to the
/// indexer.
class Deriver {
 public:
  Deriver() = default;
  virtual ~Deriver() = default;
  Deriver(const Deriver&) = delete;
  Deriver& operator=(const Deriver&) = delete;

  /// The body of a `symbols` chunk that the capture has.
  virtual void learn(Bytes symbols) = 0;
  /// Any chunk that a stream has sent. Returns false if it is damaged.
  virtual bool take(Indexer& indexer, const Chunk& chunk) = 0;
  /// Whether a thread's block has anything for it.
  [[nodiscard]] virtual bool wants(const Block& block) const = 0;
  /// Before `take` gets its chunk. `stack` is what was open at its start, unless it is a checkpoint. The block is the
  /// indexer's own, so no other may be appended meanwhile.
  virtual void take_block(Indexer& indexer, TrackIndex track_index, const Block& block,
                          const std::vector<OpenZone>& stack) = 0;
  /// It may be called again for the same stream.
  virtual void end(Indexer& indexer, uint32_t stream, Nanos time) = 0;
};

/// The one builder of captures: it takes streams' chunks, checks what they say, and writes the index between them.
/// Only one thread may use it.
class Indexer {
 public:
  /// Goes on from `manifest`, which covers all that was indexed before. An empty store gets its preamble. With a
  /// `deriver`, chunks that were derived earlier are passed over.
  Indexer(Store& store, Dictionary& dictionary, Manifest manifest = {}, Deriver* deriver = nullptr);

  /// The number for a stream whose process chunk is about to be appended.
  [[nodiscard]] uint32_t next_stream() const { return static_cast<uint32_t>(streams_.size()); }

  /// Numbers a verified chunk as one of `stream`, stores it and indexes it.
  void append(uint32_t stream, MutableBytes bytes, PreparedBlock* prepared = nullptr);
  /// For the deriver: the same for a chunk of its own making, whose header is still to be filled in.
  void append_derived(uint32_t stream, ChunkKind kind, MutableBytes bytes);
  /// The index of a thread or track, or kNoTrack for one past kMaxTracks.
  TrackIndex track_for(uint32_t stream, uint32_t id);
  [[nodiscard]] size_t count_tracks() const { return tracks_.size(); }
  [[nodiscard]] const Track& track_at(TrackIndex track_index) const { return tracks_[track_index].state(); }
  [[nodiscard]] Dictionary& dictionary() const { return dictionary_; }
  /// Indexes a chunk that the store already has.
  void index(const Chunk& chunk, uint64_t offset, PreparedBlock* prepared = nullptr);

  /// Ends a stream that will send no end chunk. One that was `dropped` or `killed` may still be given a better reason.
  void end_stream(uint32_t stream, Ending ending);
  void count(Problem problem, uint64_t times = 1) { problems_[static_cast<size_t>(problem) % kProblemKinds] += times; }
  /// However much of the index is damaged, that is said once.
  void note_rebuilding() { problems_[static_cast<size_t>(Problem::rebuilt_index)] = 1; }

  /// Makes all that has come so far quick to open. `append` does this from time to time.
  void write_manifest();

  [[nodiscard]] const std::vector<Stream>& streams() const { return streams_; }
  /// That this indexer has been given.
  [[nodiscard]] uint64_t samples() const { return samples_; }
  std::shared_ptr<const Snapshot> snapshot();

 private:
  /// The numbers are the stream, and the name or the thread.
  using SeriesKey = std::tuple<SeriesKind, Signal, uint32_t, uint32_t>;

  struct Tracks {
    std::map<uint32_t, TrackIndex> tracks;  // by their id in the stream
    std::vector<SeriesIndex> series;
    std::vector<TrackIndex> certain;  // threads that are not in doubt
    Nanos stored_progress = kStartOfTime;
    uint64_t process_key = 0;  // from its origin
  };

  bool read_chunk(const Chunk& chunk, uint64_t offset, PreparedBlock* prepared = nullptr);
  void read_sites(uint32_t stream, ByteReader& in);
  bool read_block(uint32_t stream, Bytes body, Extent extent, PreparedBlock* prepared);
  void take_block(uint32_t stream, Extent extent, const LeafBuilder* part);
  TrackIndexer::Outcome add_block(TrackIndex track_index, Extent extent, const LeafBuilder* part);
  /// Returns true if the block may have names that came past the limit, and have got rows of their own after all.
  bool admit_late_names(uint32_t stream);
  void end_process(const Track& track, Nanos time);
  bool read_track(uint32_t stream, ByteReader& in);
  void relate(TrackIndex track_index, const TrackRecord& record);
  void read_remark(uint32_t stream, Remark remark);
  void read_bookmark(ByteReader& in);
  bool is_repeated(const Bookmark& bookmark, Nanos earliest);
  void close_stream(uint32_t stream, Ending ending);
  /// Cuts it to kMaxTextBytes, and counts that.
  std::string_view bounded(std::string_view name);

  // In indexer_points.cpp.
  void read_points(uint32_t stream, TrackIndex track_index);
  void read_last_values(uint32_t stream, ByteReader& in);
  void read_point(SeriesIndex series_index, EventKind kind, Point&& point);
  void read_own_time(uint32_t stream, Point& point);
  void read_link(const Point& point);
  void read_repair(const Point& point);
  void add_point(SeriesIndex series_index, Point&& point);
  /// kNoSeries for one past kMaxSeries.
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
  std::multimap<TrackIndex, TrackIndex> followers_;  // tracks by their subjects
  ProblemCounts problems_;
  Annotations annotations_;
  /// The bookmarks of suspends and the like, each with the earliest time at which that can have been.
  std::vector<std::pair<Bookmark, Nanos>> clock_changes_;
  Block block_;
  uint64_t next_manifest_at_;
  uint64_t points_since_sealing_ = 0;
  uint64_t leaf_growth_ = 0;  // since all leaves were last sealed
  uint64_t open_zones_ = 0;
  uint64_t samples_ = 0;
};

}  // namespace kymo::capture
