// A timeline's selection, and the navigation requests that are waiting to change it.
#pragma once

#include <deque>

#include "client/viewer/timeline/parts/cursor.hpp"

namespace kymo::viewer {

class Selector {
 public:
  /// Finds the item to select. Its result counts only if the context's reader had no cache misses.
  using Request = std::function<std::optional<TimelineItem>(const ViewContext&)>;

  Selector(Scene& scene, StaleParts& stale, Cursor& cursor, MatchCounter& matches, const ContextFactory& contexts)
      : scene_(scene), stale_(stale), cursor_(cursor), matches_(matches), contexts_(contexts) {}

  [[nodiscard]] const std::optional<TimelineItem>& selection() const { return selection_; }

  void select(std::optional<TimelineItem> item, Reveal reveal = Reveal::none);
  /// Selects what is at `pointer`, or nothing, and ends the highlight of a name.
  void select_at(Cursor::Pointer pointer);
  void zoom_to_selection() { select(selection_, Reveal::zoom); }
  /// Queues a request, which is retried in each update until it has no cache misses. Its result is then selected.
  void seek(Reveal reveal, Request request) { requests_.emplace_back(reveal, std::move(request)); }
  /// Fades the zones of all other names. None ends the highlight.
  void highlight(std::optional<NameId> zone_name);

  // For the timeline's other parts.

  [[nodiscard]] bool has_requests() const { return !requests_.empty(); }
  /// Runs the requests in order, up to the first that has a cache miss.
  void run_requests();
  /// Drops the requests and ranks the selection again, since Find has another search.
  void follow_search();
  /// Keeps the selection on its track, whose index may differ in the scene's new snapshot.
  void follow_snapshot(const Snapshot& previous);
  [[nodiscard]] bool wants_reveal() const { return reveal_ != Reveal::none; }
  /// Unfolds one of the groups that hide the selection. Returns false if none does.
  bool unfold(TrackArea& track_area) const;
  /// Brings the selection into view. After a cache miss it does nothing and returns false, and `wants_reveal` stays
  /// true.
  bool reveal(Viewport& viewport, TrackArea& track_area);
  void scroll_into_view(TrackArea& track_area) const;

 private:
  Scene& scene_;
  StaleParts& stale_;
  Cursor& cursor_;
  MatchCounter& matches_;
  const ContextFactory& contexts_;
  std::optional<TimelineItem> selection_;
  Reveal reveal_ = Reveal::none;
  std::deque<std::pair<Reveal, Request>> requests_;
};

}  // namespace kymo::viewer
