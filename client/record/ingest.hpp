#pragma once

#include <map>

#include "client/capture/index/indexer.hpp"
#include "client/capture/index/lookahead.hpp"
#include "client/capture/storage/capture.hpp"
#include "client/derive/track_deriver.hpp"
#include "client/record/channel.hpp"
#include "client/record/session_state.hpp"

namespace kymo::record {

/// Makes the `attachment` chunks for a recording that has ended.
using GatherAttachments = std::function<Buffer(Capture&, const Snapshot&, Modules&)>;

/// The work of the ingest thread: it feeds the channel's messages to the indexer, and publishes snapshots.
class Ingest {
 public:
  /// With `live`, snapshots are published as data comes; otherwise only at the end.
  Ingest(Capture& capture, bool live, SymbolSearchPaths search_paths = {})
      : capture_(capture),
        deriver_(std::move(search_paths)),
        indexer_(capture.store, capture.dictionary, {}, &deriver_),
        lookahead_(capture.dictionary, workers_for_recording()),
        live_(live) {}

  /// Returns after the `done` message. `on_change` is called after each snapshot, change of phase and error.
  void run(Channel& channel, const std::function<void()>& on_change, const GatherAttachments& gather = {});

  /// Any thread may call these.
  SessionState state();
  /// Notes that the user has stopped the recording. A stream that breaks off at about this time, as by the same Ctrl-C,
  /// counts as stopped and not as dropped.
  void note_stop();

 private:
  void append(IngestMessage& delivery);
  void close(const IngestMessage& delivery);
  void note_death(const IngestMessage& delivery);
  void finish(const GatherAttachments& gather);
  /// Returns true when the phase or the error has changed.
  bool update_state(bool done);

  Capture& capture_;
  TrackDeriver deriver_;
  Indexer indexer_;
  Lookahead lookahead_;
  bool live_;
  std::map<uint64_t, uint32_t> streams_;             // by connection
  std::vector<std::pair<uint32_t, Nanos>> dropped_;  // streams, and when
  std::string error_;
  std::atomic<Nanos> stopped_at_ = kEndOfTime;

  std::mutex mutex_;
  SessionState state_;
};

}  // namespace kymo::record
