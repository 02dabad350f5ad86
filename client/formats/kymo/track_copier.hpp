// Copies tracks of one capture into a new capture, for cuts and merges. Each block's events are written again, with
// times shifted and track indices renumbered. No export format is involved, so no kind of data is lost on the way.
#pragma once

#include "client/capture/index/indexer.hpp"
#include "client/formats/kymo/flow_joins.hpp"

namespace kymo::formats {

struct CutOptions {
  Capture& capture;
  const Snapshot& snapshot;
  std::vector<bool> kept;  // by track
  Range range;
  // Both are null unless the capture is merged with others.
  const MergedCapture* merged = nullptr;
  const FlowJoins::Outdated* outdated = nullptr;
  bool strips = false;  // removes command lines, host names, and what stripping.hpp lists
};

/// Copies the blocks of the kept tracks, recorded and derived, into the indexer as further streams.
class TrackCopier {
 public:
  TrackCopier(CutOptions cut_options, Indexer& indexer);
  ~TrackCopier();
  TrackCopier(const TrackCopier&) = delete;
  TrackCopier& operator=(const TrackCopier&) = delete;

  Status copy(const OnProgress& on_progress);
  /// A track's index in the new capture, or kNoTrack.
  [[nodiscard]] TrackIndex new_index(TrackIndex track_index) const;
  /// Adds arrows, whose track indices and times are those of the new capture. The capture must have a track.
  void add(const std::vector<CausalLink>& links);
  /// Ends the streams.
  void finish();

 private:
  class Copier;

  std::unique_ptr<Copier> copier_;
};

}  // namespace kymo::formats
