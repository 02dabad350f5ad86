// Builds the display lists of a timeline's scene, and moves the scene on to a live capture's newer snapshots.
#pragma once

#include "client/viewer/timeline/parts/cursor.hpp"

namespace kymo::viewer {

/// Workers load the nodes that miss the cache while the coarser picture shows, so the window never waits for the disk.
class PictureBuilder {
 public:
  PictureBuilder(Scene& scene, StaleParts& stale, Viewport& viewport, TrackArea& track_area, const Cursor& cursor,
                 const ContextFactory& contexts)
      : scene_(scene),
        stale_(stale),
        viewport_(viewport),
        track_area_(track_area),
        cursor_(cursor),
        contexts_(contexts) {}

  [[nodiscard]] bool is_paused() const { return is_paused_; }
  /// While paused, the scene keeps its snapshot. Either way, a snapshot that is being loaded is dropped.
  void set_paused(bool paused);
  /// Ends a pause, and keeps a snapshot that is being loaded.
  void resume() { is_paused_ = false; }
  /// Whether a newer snapshot is being loaded.
  [[nodiscard]] bool has_candidate() const { return candidate_ != nullptr; }

  /// Shows the capture's newest snapshot once it is ready. Returns the snapshot that was replaced, or else null.
  std::shared_ptr<const Snapshot> adopt_snapshot();
  /// Rebuilds the picture of the scene's snapshot, and its layout if that is stale.
  void rebuild();

 private:
  [[nodiscard]] bool can_keep_list() const;
  bool fit_tracks(Reader& reader);

  Scene& scene_;
  StaleParts& stale_;
  Viewport& viewport_;
  TrackArea& track_area_;
  const Cursor& cursor_;
  const ContextFactory& contexts_;
  bool is_paused_ = false;
  std::shared_ptr<const Snapshot> candidate_;  // the next snapshot, while its visible parts are being loaded
  Nanos candidate_since_ = 0;
  Nanos listed_until_ = kStartOfTime;  // the end of the last snapshot whose tracks were listed
};

}  // namespace kymo::viewer
