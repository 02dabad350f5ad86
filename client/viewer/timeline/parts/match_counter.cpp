#include "client/viewer/timeline/parts/match_counter.hpp"

#include "client/viewer/timeline/match_rank.hpp"

namespace kymo::viewer {

void MatchCounter::set_search(std::shared_ptr<const ZoneSearch> search, bool counts, Scene& scene) {
  search_ = std::move(search);
  counted_ = search_ != nullptr && counts ? scene.snapshot : nullptr;
  scene.matches = 0;
  scene.searched = 0;
}

void MatchCounter::follow_snapshot(const Scene& scene) {
  if (search_ != nullptr && (counted_ == nullptr || counted_->tracks.empty())) counted_ = scene.snapshot;
}

bool MatchCounter::update(Capture& capture, Loader* loader, Scene& scene) {
  Reader counting(capture, loader);
  Reader ranking(capture, loader);
  const bool has_counted = update_count(counting, scene);
  return update_rank(ranking, scene) || has_counted;
}

/// The first count shows as it grows. Later ones, of a live capture, show when they are whole.
bool MatchCounter::update_count(Reader& reader, Scene& scene) {
  if (counted_ == nullptr) return false;
  const ZoneSearch::Count count = search_->count(reader, *counted_);
  constexpr double kAlmostDone = 0.999;
  if (reader.misses() == 0 || scene.searched < 1) {
    scene.matches = count.matches;
    scene.searched = reader.misses() == 0 ? 1 : std::min(count.done, kAlmostDone);
  }
  if (reader.misses() == 0) counted_ = counted_ != scene.snapshot ? scene.snapshot : nullptr;
  return true;
}

void MatchCounter::start_rank(const std::optional<TimelineItem>& selection, Scene& scene) {
  scene.selected_match = 0;
  rank_ = nullptr;
  if (search_ != nullptr && selection && selection->zone)
    rank_ = std::make_shared<MatchRank>(scene.snapshot, Match{selection->track.track_index(), *selection->zone});
}

bool MatchCounter::update_rank(Reader& reader, Scene& scene) {
  const std::optional<uint64_t> rank = rank_ != nullptr ? rank_->go_on(reader, *search_) : std::nullopt;
  if (!rank) return false;
  scene.selected_match = *rank;
  rank_ = nullptr;
  return true;
}

}  // namespace kymo::viewer
