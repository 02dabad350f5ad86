#pragma once

#include <map>

#include "client/capture/index/indexer.hpp"
#include "client/capture/index/lookahead.hpp"
#include "client/capture/storage/capture.hpp"
#include "client/derive/track_deriver.hpp"
#include "client/record/channel.hpp"
#include "client/record/machines/source_gate.hpp"

namespace kymo::record {

/// Makes the `attachment` chunks for a recording that has ended.
using GatherAttachments = std::function<Buffer(Capture&, const Snapshot&, Modules&)>;

/// The work of the ingest thread: it feeds the channel's messages to the indexer, and publishes snapshots.
class Ingest {
 public:
  struct Options {
    bool is_live = false;  // snapshots are published as data comes, and not only at the end
    /// The recording begins with one source. Its failure is then an error, and not a warning.
    bool is_one_connection = false;
    bool has_own_processes = false;  // it launches or watches processes on this machine
  };

  Ingest(Capture& capture, Options options, SymbolSearchPaths search_paths = {});

  /// Returns after the `done` message. `on_change` is called after each snapshot, change of phase and error.
  void run(Channel& channel, const std::function<void()>& on_change, const GatherAttachments& gather = {});

  /// Any thread may call these.
  SessionState state();
  /// Notes that the user has stopped the recording. A stream that breaks off at about this time, as by the same Ctrl-C,
  /// counts as stopped and not as dropped.
  void note_stop();

 private:
  struct Source {
    ConnectionState state;
    bool is_local = false;
    bool is_dropped = false;  // by the user
    std::vector<uint32_t> streams;
    size_t open_streams = 0;
  };

  void take(IngestMessage& delivery);
  void append(IngestMessage& delivery, const SourceRecord& source = {});
  void close(const IngestMessage& delivery);
  void note_failure(const IngestMessage& delivery);
  void store_warnings();
  void note_death(const IngestMessage& delivery);
  void finish(const GatherAttachments& gather);
  /// Returns true when a phase, the error or the warnings have changed.
  bool update_state(bool done);

  Capture& capture_;
  TrackDeriver deriver_;
  Indexer indexer_;
  Lookahead lookahead_;
  Options options_;
  Machines machines_;
  SourceGate gate_;
  std::vector<Source> sources_;  // by their number less 1
  std::vector<std::string> warnings_;
  size_t stored_warnings_ = 0;
  bool has_state_news_ = false;
  Nanos state_due_ = kEndOfTime;
  std::map<uint64_t, uint32_t> streams_;             // by connection
  std::vector<std::pair<uint32_t, Nanos>> dropped_;  // streams, and when
  std::string error_;
  std::atomic<Nanos> stopped_at_ = kEndOfTime;

  std::mutex mutex_;
  SessionState state_;
};

}  // namespace kymo::record
