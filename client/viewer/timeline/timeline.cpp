#include "client/viewer/timeline/timeline.hpp"

#include "client/capture/model/process_labels.hpp"
#include "client/viewer/timeline/display/shared_chart.hpp"

namespace kymo::viewer {

Timeline::Timeline(Capture& capture, Loader* loader, bool live, std::shared_ptr<Marks> shared_marks)
    : marks_(shared_marks != nullptr ? std::move(shared_marks)
                                     : std::make_shared<Marks>(capture.snapshot()->annotations)),
      viewport_(scene_, stale_, live),
      track_area_(capture.dictionary, scene_, stale_),
      contexts_{capture, loader, scene_, viewport_, track_area_, matches_, budget_},
      cursor_(scene_, stale_, viewport_, contexts_),
      selector_(scene_, stale_, cursor_, matches_, contexts_),
      picture_(scene_, stale_, viewport_, track_area_, cursor_, contexts_),
      overview_(scene_, stale_, viewport_, contexts_),
      foreground_(scene_, stale_, *marks_, cursor_, selector_, contexts_) {}

ViewState Timeline::state() const {
  if (restored_) return {name, tracks(), restored_->range, restored_->scroll};
  return {name, tracks(), viewport_.chosen_range(), scene_.scroll};
}

void Timeline::restore(const ViewState& state) {
  name = state.name;
  edit_tracks() = state.tracks;
  restored_ = state;
}

void Timeline::resize(int width, int height, float scale, int overview_height) {
  if (width == view().width() && height == track_area_.height() && scale == track_area_.scale() &&
      overview_height == overview_.height())
    return;
  viewport_.resize(width);
  track_area_.resize(height, scale);
  overview_.resize(overview_height);
  stale_.mark_all();
}

void Timeline::hide_command_lines() {
  scene_.snapshot = without_command_lines(*scene_.snapshot);
  stale_.mark_all();
}

bool Timeline::is_stale() const {
  return stale_.picture || selector_.has_requests() || foreground_.is_stale();
}

bool Timeline::is_settled() const {
  return !is_stale() && !picture_.has_candidate() && !stale_.overview && matches_.is_settled();
}

bool Timeline::update() {
  if (track_area_.height() == 0) return false;
  marks().follow(contexts_.capture.snapshot()->annotations.bookmarks);
  const bool was_stale = is_stale();
  if (restored_ && restored_->range) viewport_.restore(*restored_->range);
  const bool adopted = adopt_snapshot();
  if (restored_) {
    rebuild_picture();
    track_area_.scroll_to(std::exchange(restored_, std::nullopt)->scroll);
  }
  selector_.run_requests();
  if (selector_.wants_reveal()) reveal_selection();
  if (stale_.picture) rebuild_picture();
  overview_.update();
  const bool is_changed =
      matches_.update(contexts_.capture, contexts_.loader, scene_) || was_stale || adopted || stale_.foreground;
  foreground_.update();
  return is_changed;
}

bool Timeline::adopt_snapshot() {
  const std::shared_ptr<const Snapshot> previous = picture_.adopt_snapshot();
  if (previous == nullptr) return false;
  selector_.follow_snapshot(*previous);
  matches_.follow_snapshot(scene_);
  return true;
}

void Timeline::rebuild_picture() {
  picture_.rebuild();
  // Without a caret, the values are read at the view's right edge, which may have moved.
  stale_.readout |= !caret();
}

void Timeline::reveal_selection() {
  constexpr int kDeepestFold = 6;
  for (int fold = 0; fold < kDeepestFold && selector_.unfold(track_area_); ++fold) rebuild_picture();
  if (!selector_.reveal(viewport_, track_area_)) return;
  // The tracks' heights follow the new view, which may move the selection.
  rebuild_picture();
  selector_.scroll_into_view(track_area_);
}

void Timeline::follow() {
  picture_.resume();
  viewport_.follow();
}

void Timeline::set_search(std::shared_ptr<const ZoneSearch> search, bool counts) {
  if (search == matches_.search()) return;
  matches_.set_search(std::move(search), counts, scene_);
  selector_.follow_search();
  stale_.picture = true;
}

void Timeline::set_budget(Nanos budget) {
  budget_ = budget;
  stale_.mark_all();
}

void Timeline::add_pin(Pointer pointer) {
  const TrackHeader* header = scene_.header_at(pointer.y);
  const PlacedTrack* placed = header != nullptr ? track_area_.layout().find(header->id) : nullptr;
  if (placed == nullptr || (!placed->id.traits().is_chart && !is_shared_chart(*placed))) return;
  // A pin on any counter of a shared chart reads them all.
  const Series& series =
      *scene_.snapshot->series[is_shared_chart(*placed) ? placed->counters[0] : placed->id.series_index()];
  marks().add_pin({cursor_.snap(pointer), series.stream, contexts_.capture.dictionary.text(series.name)});
}

}  // namespace kymo::viewer
