// What the scans of one query share: its scope, its progress, the leaves that were last read, and look-ups of zones by
// id and by time. A scan keeps leaves in a small cache of its own, so its memory does not grow with the capture.
#pragma once

#include "client/analysis/gate.hpp"
#include "client/analysis/scan/leaf_zones.hpp"
#include "client/analysis/waits/thread_tracks.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// A zone, and its leaf to keep it valid.
struct HeldZone {
  std::shared_ptr<LeafZones> leaf;
  ScannedZone zone;
};

/// For one thread at a time. The capture and the snapshot must outlive it.
class ScanContext {
 public:
  ScanContext(Capture& capture, const Snapshot& whole, Scope chosen, OnProgress on_progress = {});
  ScanContext(const ScanContext&) = delete;
  ScanContext& operator=(const ScanContext&) = delete;

  [[nodiscard]] Reader& reader() { return source_.reader; }
  [[nodiscard]] const Dictionary& dictionary() const { return source_.reader.dictionary(); }
  [[nodiscard]] const Track& track(TrackIndex index) const { return *snapshot.tracks[index]; }
  [[nodiscard]] uint64_t first_id_of(TrackIndex index) const { return source_.first_ids[index]; }
  [[nodiscard]] bool has_cut_details() const { return source_.has_cut_details; }
  [[nodiscard]] const WhereFilter& where() { return gate_tracks_.where(reader()); }
  /// The scope's range, or its call's.
  [[nodiscard]] Range range() const { return range_; }

  /// Reports progress, or repeats the last report. Returns false once the query has been cancelled.
  bool go_on(std::optional<double> done = std::nullopt);
  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }
  /// Starts another query.
  void restart(OnProgress on_progress);

  std::shared_ptr<LeafZones> leaf(TrackIndex track_index, const NodeRef& ref, uint64_t first_id);

  /// Whether the zone is in the scope's call, function and `where`. Its time and its track are not looked at.
  bool is_inside(ScannedZone zone) {
    return !is_narrowed_ ||
           (zone.zones->inside ? *zone.zones->inside : find_inside(*zone.zones))[zone.at.depth][zone.at.index];
  }
  /// Whether the zone counts in the scope, provided that its track does.
  bool has(ScannedZone zone);
  /// The scope's gates on the track. They are valid until the next call.
  Gates& gates_of(TrackIndex track_index);
  /// The scope's gates for what lies on the track and is no zone. They apply `where` by time.
  std::unique_ptr<Gates> gates_by_time(const Track& of);

  // These two return an empty zone if there is none.
  HeldZone zone_with_id(int64_t id);
  /// The innermost zone that the thread of `track_index`, or the task that it runs, has open at `time`.
  HeldZone zone_of_thread(TrackIndex track_index, Nanos time);

  const Snapshot& snapshot;
  const Scope scope;
  /// How many scans have given a leaf and not yet ended. In a join, only the outermost one knows the progress.
  size_t open_scans = 0;

 private:
  const ForZones<bool>& find_inside(LeafZones& zones);
  HeldZone innermost_at(TrackIndex track_index, Nanos time);
  /// The last leaf that `is_reached` accepts. That gets each node with its first id, and must accept a prefix of them.
  std::shared_ptr<LeafZones> last_leaf(TrackIndex track_index,
                                       const std::function<bool(const NodeRef&, uint64_t)>& is_reached);

  Cache cache_{kScanCacheBytes};
  LeafSource source_;
  Range range_;
  bool is_narrowed_;
  bool has_gates_;
  Gates::Tracks gate_tracks_;
  ThreadFinder threads_;
  std::map<TrackIndex, Gates> gates_;
  std::vector<std::shared_ptr<LeafZones>> recent_;  // the latest last
  OnProgress on_progress_;
  double done_ = 0;
  bool is_cancelled_ = false;
};

}  // namespace kymo::analysis
