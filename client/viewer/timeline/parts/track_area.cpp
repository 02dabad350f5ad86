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

/// `member` is a counter's title and that of its chart.
bool is_about(const TrackKey& key, const std::pair<const std::string, std::string>& member) {
  return key.kind == DisplayKind::counter ? key.name == member.first
                                          : key.kind == DisplayKind::counter_group && key.name == member.second;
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

void TrackArea::toggle(TrackId track) {
  if (const PlacedTrack* placed = layout_.find(track)) toggle_fold(*placed, edit_choices());
}

void TrackArea::hide(TrackId track) {
  const PlacedTrack* placed = layout_.find(track);
  if (placed == nullptr) return;
  edit_choices().hidden.insert(placed->key);
  choices_.hidden.insert(placed->part_keys.begin(), placed->part_keys.end());
}

bool TrackArea::can_share_chart(TrackId counter, TrackId other) const {
  const PlacedTrack* one = layout_.find(counter);
  const PlacedTrack* two = layout_.find(other);
  return one != nullptr && two != nullptr && one != two && counter.kind == DisplayKind::counter &&
         (other.kind == DisplayKind::counter || (other.kind == DisplayKind::counter_group && two->is_folded)) &&
         one->process == two->process;
}

void TrackArea::share_chart(TrackId counter, TrackId other) {
  const PlacedTrack& target = *layout_.find(other);
  std::map<std::string, std::string>& charts = edit_choices().charts;
  const auto known = charts.find(target.key.name);
  const bool is_counter = other.kind == DisplayKind::counter;
  const std::string chart = !is_counter             ? target.key.name
                            : known != charts.end() ? known->second
                                                    : target.key.name + ", …";
  if (is_counter) charts[target.key.name] = chart;
  for (const SeriesIndex member : target.counters)
    charts[track_title(*scene_.snapshot, dictionary_, {DisplayKind::counter, member})] = chart;
  charts[layout_.find(counter)->key.name] = chart;
  choices_.opened.erase({DisplayKind::counter_group, chart});
}

std::optional<TrackId> TrackArea::chart_above(TrackId counter) const {
  const PlacedTrack* placed = layout_.find(counter);
  if (placed == nullptr || placed == layout_.tracks.data() || !can_share_chart(counter, placed[-1].id))
    return std::nullopt;
  return placed[-1].id;
}

void TrackArea::split_chart(const TrackKey& key) {
  std::erase_if(edit_choices().charts, [&](const auto& each) { return is_about(key, each); });
}

bool TrackArea::can_split_chart(const TrackKey& key) const {
  return std::ranges::any_of(choices_.charts, [&](const auto& each) { return is_about(key, each); });
}

bool TrackArea::can_move(TrackId track, TrackId beside) const {
  const PlacedTrack* one = layout_.find(track);
  const PlacedTrack* two = layout_.find(beside);
  const auto is_movable = [](const PlacedTrack* placed) {
    return placed != nullptr && !placed->is_member && placed->role != ThreadRole::part &&
           !placed->id.traits().is_header;
  };
  return one != two && is_movable(one) && is_movable(two) && one->process == two->process &&
         (one->process.value_or(kNoProcess) != kNoProcess || one->machine == two->machine) &&
         (one->process || (track.kind != DisplayKind::pool && beside.kind != DisplayKind::pool));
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
  Layout layout({snapshot, dictionary_, choices_, activity_, is_active}, Metrics(scale_, choices_.row_height), height_,
                fitter_.levels());
  function_rows_.add_missing(layout);
  return layout;
}

Layout TrackArea::same_tracks_in(const Snapshot& snapshot) const {
  Layout layout = layout_;
  layout.place(snapshot, choices_, height_, fitter_.levels());
  return layout;
}

void TrackArea::adopt(Layout layout) {
  layout_ = std::move(layout);
  stale_.layout = false;
  function_rows_.drop_unchosen(choices_);
  publish_layout();
}

void TrackArea::publish_layout() {
  stale_.readout = true;
  scene_.metrics = layout_.metrics;
  scene_.content_height = layout_.height;
  scene_.left_out = layout_.left_out;
  scroll_to(scene_.scroll);
}

bool TrackArea::fit(Reader& reader, const TimeView& view, bool is_following, int anchor_y) {
  if (holds_heights_) return false;
  fitter_.set_view(view, is_following, fits_all_);
  const Snapshot& snapshot = *scene_.snapshot;
  bool has_changed = false;
  // Tracks that shrink bring further ones into view.
  for (int round = 0; round < height_ / layout_.metrics.line + 1; ++round) {
    const int first_y = scene_.scroll + layout_.kept_height;
    const bool is_top_changed =
        fitter_.fit(reader, snapshot, layout_.between(0, fits_all_ ? INT32_MAX : layout_.kept_height));
    if (!fitter_.fit(reader, snapshot, layout_.between(first_y, scene_.scroll + height_)) && !is_top_changed) break;

    const int y = std::max(scene_.scroll + anchor_y, first_y);
    const std::span<const PlacedTrack> below = layout_.between(y, INT32_MAX);
    // A track that is cut off at the top keeps its bottom in place.
    const size_t anchor =
        static_cast<size_t>(below.data() - layout_.tracks.data()) + (!below.empty() && below[0].top < first_y ? 1 : 0);
    const bool has_anchor = anchor < layout_.tracks.size() && scene_.scroll != 0 && !fits_all_;
    const int top_before = has_anchor ? layout_.tracks[anchor].top : 0;
    layout_.place(snapshot, choices_, height_, fitter_.levels());
    if (has_anchor && anchor < layout_.tracks.size()) scene_.scroll += layout_.tracks[anchor].top - top_before;
    publish_layout();
    has_changed = true;
  }
  return has_changed;
}

bool TrackArea::unfold(TrackIndex track, uint32_t depth) {
  if (const PlacedTrack* placed = layout_.find_drawn({DisplayKind::zones, track})) {
    const bool is_cut_off =
        placed->form == Form::heat ||
        (placed->form == Form::compact ? depth >= placed->compact_depth(*scene_.snapshot->tracks[track])
                                       : placed->row_of(depth) >= placed->most_rows);
    if (!is_cut_off || !placed->starts_folded || placed->is_folded_by_user || !placed->is_folded) return false;
    toggle_fold(*placed, edit_choices());
    return true;
  }
  const std::optional<ListedTrack> fold = fold_over({*scene_.snapshot, dictionary_, choices_, activity_, {}}, track);
  if (fold) toggle_fold(*fold, edit_choices());
  return fold.has_value();
}

void TrackArea::scroll_into_view(const PlacedTrack& placed, uint32_t depth) {
  if (placed.is_kept) return;
  const int top = layout_.row_top(placed, std::min(placed.row_of(depth), placed.rows - 1));
  // A member's row does not name its group, so the group's first row is scrolled into view too, if there is room.
  const PlacedTrack* head = &placed;
  while ((head->is_member || head->role == ThreadRole::part) && head != layout_.tracks.data()) --head;
  const int bottom = top + layout_.metrics.row + layout_.metrics.padding;
  const int first = head != &placed && bottom - head->top <= height_ - layout_.kept_height ? head->top : top;
  if (first < scene_.scroll + layout_.kept_height || top + layout_.row_height(placed) >= scene_.scroll + height_)
    scroll_to(std::clamp(top - (height_ + 2 * layout_.kept_height) / 3,
                         std::min(bottom - height_, first - layout_.kept_height), first - layout_.kept_height));
}

}  // namespace kymo::viewer
