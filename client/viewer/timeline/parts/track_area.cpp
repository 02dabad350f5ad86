#include "client/viewer/timeline/parts/track_area.hpp"

#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

/// Whether the track has anything to show in `range`. A schedule counts only while its thread is on a core.
bool is_active_in(Reader& reader, const Snapshot& snapshot, TrackId id, Range range) {
  if (id.traits().is_always_active) return true;
  if (id.traits().has_track) {
    const Track& track = *snapshot.tracks[id.track_index()];
    const Nanos reach = (range.to - range.from) / 2;
    return track.kind == TrackKind::schedule ? zone_near(reader, track, 1, range.from + reach, reach).has_value()
                                             : has_zones_in(reader, track, range);
  }
  return id.kind == DisplayKind::frames || count_points(reader, *snapshot.series[id.series_index()], range) != 0;
}

}  // namespace

TrackChoices& TrackArea::edit_choices() {
  stale_.mark_all();
  return choices_;
}

void TrackArea::show_function(NameId function) {
  const std::string& text = dictionary_.text(function);
  TrackChoices& tracks = edit_choices();
  tracks.functions.insert(text);
  // Otherwise a filter would hide it, or it would be added out of view.
  const TrackKey key{DisplayKind::function, printable(text)};
  if (!tracks.filter.matches(key.name) || scene_.scroll != 0) tracks.kept.insert(key);
}

bool TrackArea::can_move(TrackId track, TrackId beside) const {
  const auto is_member = [&](TrackId id) { return shows(id) && layout_.find(id)->is_member; };
  return track != beside && !is_member(track) && !is_member(beside) && !track.traits().is_header &&
         !beside.traits().is_header && process_of(*scene_.snapshot, track) == process_of(*scene_.snapshot, beside);
}

void TrackArea::scroll_to(int scroll) {
  scroll = std::clamp(scroll, 0, std::max(layout_.height - (allows_blank_end_ ? 0 : height_), 0));
  if (std::exchange(scene_.scroll, scroll) != scroll) stale_.picture = stale_.readout = true;
}

void TrackArea::resize(int height, float scale) {
  height_ = std::max(height, 1);
  scale_ = scale;
}

Layout TrackArea::layout_for(Reader& reader, const Snapshot& snapshot, const TimeView& view) {
  std::function<bool(TrackId)> is_active;
  if (choices_.hides_idle) is_active = [&](TrackId id) { return is_active_in(reader, snapshot, id, view.range()); };
  Layout layout(snapshot, dictionary_, Metrics(scale_, choices_.row_height), choices_, height_, is_active);
  function_rows_.add_missing(layout);
  return layout;
}

void TrackArea::adopt(Layout layout) {
  layout_ = std::move(layout);
  stale_.layout = false;
  function_rows_.drop_unchosen(choices_);
  stale_.readout = true;
  scene_.metrics = layout_.metrics;
  scene_.content_height = layout_.height;
  scene_.left_out = layout_.left_out;
  scroll_to(scene_.scroll);
}

bool TrackArea::unfold(const TimelineItem& item) {
  if (!item.zone || shows(item.track)) return false;
  const PlacedTrack* head =
      layout_.find({DisplayKind::zones, scene_.snapshot->tracks[item.track.track_index()]->parent});
  if (head == nullptr || !head->is_folded) return false;
  flip(edit_choices().toggled, head->key);
  return true;
}

void TrackArea::scroll_into_view(const TimelineItem& item) {
  const PlacedTrack* placed = layout_.find(item.track);
  if (placed == nullptr || placed->is_kept) return;
  const int top = layout_.row_top(*placed, item.zone ? std::min(item.zone->depth, placed->rows - 1) : 0);
  // A member's row does not name its group, so the group's first row is scrolled into view too, if there is room.
  const PlacedTrack* head = placed;
  while (head->is_member && head != layout_.tracks.data()) --head;
  const int bottom = top + layout_.metrics.row + layout_.metrics.padding;
  const int first = head != placed && bottom - head->top <= height_ - layout_.kept_height ? head->top : top;
  if (first < scene_.scroll + layout_.kept_height || top + layout_.metrics.row > scene_.scroll + height_)
    scroll_to(std::clamp(top - (height_ + 2 * layout_.kept_height) / 3,
                         std::min(bottom - height_, first - layout_.kept_height), first - layout_.kept_height));
}

}  // namespace kymo::viewer
