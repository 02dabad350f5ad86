#include "client/viewer/timeline/parts/selector.hpp"

#include "client/analysis/waits/carried_zones.hpp"
#include "client/viewer/timeline/focus.hpp"

namespace kymo::viewer {

void Selector::select(std::optional<TimelineItem> item, Reveal reveal) {
  selection_ = item;
  reveal_ = reveal;
  cursor_.set_has_jumped(item && reveal != Reveal::none);
  matches_.start_rank(selection_, scene_);
  stale_.foreground = true;
  if (!item || !item->zone || track_traits(*scene_.snapshot, item->track).kind != TrackKind::carrier) return;
  // A worker's row has copies of its tasks' zones. The selection is the zone itself.
  seek(reveal, [copy = *item](const ViewContext& view_context) -> std::optional<TimelineItem> {
    const std::optional<Call> call =
        task_call_of(view_context.reader, view_context.snapshot, {copy.track.track_index(), *copy.zone});
    if (!call) return std::nullopt;
    return TimelineItem{.track = {DisplayKind::zones, call->track},
                        .zone = call->zone,
                        .time = std::clamp(copy.time, copy.zone->begin, std::max(copy.zone->end - 1, copy.zone->begin)),
                        .picked_in = copy.track};
  });
}

void Selector::select_at(Cursor::Pointer pointer) {
  Reader reader = contexts_.make_reader();
  select(pick(contexts_.make(reader), pointer.x, pointer.y), reveal_);
  highlight(std::nullopt);
}

void Selector::highlight(std::optional<NameId> zone_name) {
  scene_.highlight = zone_name;
  stale_.foreground = true;
}

void Selector::run_requests() {
  for (; !requests_.empty(); requests_.pop_front()) {
    Reader reader = contexts_.make_reader();
    const std::optional<TimelineItem> found = requests_.front().second(contexts_.make(reader));
    if (reader.misses() != 0) return;
    if (found) select(found, requests_.front().first);
  }
}

void Selector::follow_search() {
  requests_.clear();
  matches_.start_rank(selection_, scene_);
}

void Selector::follow_snapshot(const Snapshot& previous) {
  if (selection_ && selection_->track.kind == DisplayKind::zones)
    selection_->track.index = index_after(previous, *scene_.snapshot, selection_->track.track_index());
  if (selection_ && selection_->track.kind == DisplayKind::counter)
    selection_->track.index = selection_->series = index_after(previous, *scene_.snapshot, selection_->series);
}

bool Selector::unfold(TrackArea& track_area) const {
  if (!selection_ || !selection_->zone) return false;
  Reader reader = contexts_.make_reader();
  const TrackIndex track = drawn_call_of(contexts_.make(reader), *selection_).track;
  return reader.misses() == 0 && track_area.unfold(track, selection_->zone->depth);
}

bool Selector::reveal(Viewport& viewport, TrackArea& track_area) {
  Reader reader = contexts_.make_reader();
  if (!update_focus(contexts_.make(reader), selection_, Detail::full, scene_.selected)) return false;
  const Reveal how = std::exchange(reveal_, Reveal::none);
  if (!selection_ || !scene_.selected) return false;
  viewport.reveal(scene_.selected->description.span, how);
  scroll_into_view(track_area);
  return true;
}

void Selector::scroll_into_view(TrackArea& track_area) const {
  Reader reader = contexts_.make_reader();
  if (const PlacedTrack* placed = track_drawing(contexts_.make(reader), *selection_))
    track_area.scroll_into_view(*placed, selection_->zone ? selection_->zone->depth : 0);
}

}  // namespace kymo::viewer
