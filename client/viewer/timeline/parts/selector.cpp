#include "client/viewer/timeline/parts/selector.hpp"

#include "client/viewer/timeline/focus.hpp"

namespace kymo::viewer {

void Selector::select(std::optional<TimelineItem> item, Reveal reveal) {
  selection_ = item;
  reveal_ = reveal;
  cursor_.set_has_jumped(item && reveal != Reveal::none);
  matches_.start_rank(selection_, scene_);
  stale_.foreground = true;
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
}

void Selector::reveal(Viewport& viewport, TrackArea& track_area) {
  Reader reader = contexts_.make_reader();
  if (!update_focus(contexts_.make(reader), selection_, Detail::full, scene_.selected)) return;
  const Reveal how = std::exchange(reveal_, Reveal::none);
  if (!selection_ || !scene_.selected) return;
  viewport.reveal(scene_.selected->description.span, how);
  track_area.scroll_into_view(*selection_);
}

}  // namespace kymo::viewer
