// Counts the matches of a timeline's search, and works out which of them is selected.
#pragma once

#include "client/analysis/search/zone_search.hpp"
#include "client/viewer/timeline/scene.hpp"

namespace kymo::viewer {

class MatchRank;

/// The work is spread over updates, so it never waits for the disk. The results go into the scene.
class MatchCounter {
 public:
  /// Null for no search.
  [[nodiscard]] const std::shared_ptr<const ZoneSearch>& search() const { return search_; }
  [[nodiscard]] bool is_settled() const { return !counted_ && !rank_; }

  /// Without `counts`, the counting waits for the next snapshot.
  void set_search(std::shared_ptr<const ZoneSearch> search, bool counts, Scene& scene);
  /// The scene has a new snapshot. A count that is under way is finished first.
  void follow_snapshot(const Scene& scene);
  /// The selection or the search has changed.
  void start_rank(const std::optional<TimelineItem>& selection, Scene& scene);
  /// Returns true when the scene has changed.
  bool update(Capture& capture, Loader* loader, Scene& scene);

 private:
  bool update_count(Reader& reader, Scene& scene);
  bool update_rank(Reader& reader, Scene& scene);

  std::shared_ptr<const ZoneSearch> search_;
  std::shared_ptr<const Snapshot> counted_;  // while its matches are being counted
  std::shared_ptr<MatchRank> rank_;          // while the selection's rank is being worked out
};

}  // namespace kymo::viewer
