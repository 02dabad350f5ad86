// Creates the streams and tracks of an imported capture, with one stream for each process.
#pragma once

#include "client/capture/executor/worker.hpp"
#include "client/derive/correlation_context.hpp"
#include "client/formats/builder/catalog.hpp"
#include "client/formats/builder/sorter.hpp"

namespace kymo::formats {

/// The streams and threads of a capture that is being imported, in the order in which they are to be shown.
class ImportStreams {
 public:
  /// The writer of one process's stream.
  struct Part {
    Part(Indexer& indexer, uint32_t stream, BlockWriter& scratch, Worker& worker)
        : writer(indexer, stream, scratch, &worker) {}

    TrackWriter writer;
    CorrelationContext context{writer};
    uint32_t next_thread = 1;
  };

  ImportStreams(Catalog& of, Store& store, Indexer& indexer);

  Part& part_of(uint32_t thread) { return *parts_[catalog.threads[thread].process]; }
  /// The id of a thread's track within its stream. The thread must be marked as used.
  [[nodiscard]] uint32_t track_of(uint32_t thread) const { return tracks_[thread]; }
  /// Adds a track for the thread's overlapping zones. Returns its id, or 0 if there are too many tracks.
  uint32_t add_overlap_track(uint32_t thread, Nanos start);
  /// Adds a track to the thread's process. Returns its id, or 0 if there are too many tracks.
  uint32_t add_track(uint32_t thread, TrackRecord record);
  uint32_t add_sample_track(uint32_t thread, const Catalog::Event& event, Nanos start);
  uint32_t site_of(uint32_t thread, uint32_t name);

  /// Gives the attribute list to the innermost zone of `track`, one of the thread's, which has just begun.
  void add_details(uint32_t thread, uint32_t track, std::string_view list);
  /// Gives the attribute list to the thread's next message, which is at `time`.
  void add_message_details(uint32_t thread, Nanos time, std::string_view list);

  /// Adds a stream like a watcher's, with the observations that are the texts of the sorter's events.
  void add_observations(Sorter& sorter, const std::function<bool()>& should_continue);

  /// Flushes all writers, and sets the catalog's status if writing the capture has failed.
  void flush();
  /// Ends all streams, after the catalog's remarks and bookmarks.
  void finish();

  Catalog& catalog;

 private:
  static constexpr size_t kWaitingChunks = 128;

  /// The site for an attribute's key, or 0 if there are too many keys.
  uint32_t site_of_key(uint32_t thread, std::string_view key);
  [[nodiscard]] Nanos unix_start() const;
  void append_observations(ObservationWriter& writer, Nanos until);
  [[nodiscard]] std::string name_of_process(uint32_t process) const;
  [[nodiscard]] std::string name_of_thread(uint32_t thread) const;
  [[nodiscard]] uint32_t system_id_of(uint32_t thread) const;
  [[nodiscard]] TrackRecord record_of_device(uint32_t thread, Nanos start) const;
  void append(uint32_t stream, ChunkKind kind, const std::function<void(Buffer&)>& write_body);

  Store& store_;
  Indexer& indexer_;
  std::unique_ptr<BlockWriter> scratch_ = std::make_unique<BlockWriter>();
  std::vector<std::unique_ptr<Part>> parts_;  // by process; null for one without events
  std::vector<uint32_t> tracks_;
  uint32_t observed_stream_ = 0;
  uint64_t observed_chunks_ = 0;
  PairMap sites_;
  std::deque<std::string> keys_;
  std::unordered_map<std::string_view, uint32_t> key_names_;  // indices in the catalog's names
  Worker worker_{kWaitingChunks};                             // declared last, since its jobs use the parts
};

}  // namespace kymo::formats
