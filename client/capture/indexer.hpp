#pragma once

#include <map>
#include <tuple>

#include "client/capture/manifest.hpp"
#include "client/capture/series_indexer.hpp"
#include "client/capture/thread_indexer.hpp"

namespace kymo {

/// The one builder of captures: it takes streams' chunks, checks what they say, and writes the index between them.
/// Only one thread may use it.
class Indexer {
 public:
  /// Goes on from `manifest`, which covers all that was indexed before. An empty store gets its preamble.
  Indexer(Store& store, Dictionary& dictionary, Manifest manifest = {});

  /// The number for a stream whose process chunk is about to be appended.
  [[nodiscard]] uint32_t next_stream() const { return static_cast<uint32_t>(processes_.size()); }

  /// Numbers a verified chunk as one of `stream`, stores it and indexes it.
  void append(uint32_t stream, MutableBytes bytes);
  /// Indexes a chunk that the store already has.
  void index(const Chunk& chunk, uint64_t offset);

  /// Ends a stream that will send no end chunk. One that was `dropped` may still be given a better reason.
  void end_stream(uint32_t stream, Ending ending);
  void count(Problem problem, uint64_t times = 1) { problems_[static_cast<size_t>(problem) % kProblemKinds] += times; }

  /// Makes all that has come so far quick to open. `append` does this from time to time.
  void write_manifest();

  [[nodiscard]] const std::vector<Process>& processes() const { return processes_; }
  std::shared_ptr<const Snapshot> snapshot();

 private:
  /// Kind, process, and the name or the thread.
  using SeriesKey = std::tuple<SeriesKind, uint32_t, uint32_t>;

  struct Tracks {
    std::map<uint32_t, uint32_t> threads;  // by their id in the stream
    std::vector<uint32_t> series;
    Nanos stored_progress = kStartOfTime;
  };

  bool read_chunk(const Chunk& chunk, uint64_t offset);
  bool read_block(uint32_t stream, Bytes body, Extent extent);
  void read_points(uint32_t stream, uint32_t thread);
  void close_stream(uint32_t stream, Ending ending);

  uint32_t thread_for(uint32_t stream, uint32_t id);
  uint32_t series_for(SeriesKind kind, uint32_t stream, uint32_t thread, uint32_t site = 0);
  uint32_t add_series(Series series);

  Store& store_;
  Dictionary& dictionary_;
  std::vector<Process> processes_;
  std::vector<Tracks> tracks_;
  std::vector<ThreadIndexer> threads_;
  std::vector<SeriesIndexer> series_;
  std::map<SeriesKey, uint32_t> series_places_;
  ProblemCounts problems_;
  Annotations annotations_;
  Block block_;
  uint64_t next_manifest_at_;
  uint64_t points_since_sealing_ = 0;
};

}  // namespace kymo
