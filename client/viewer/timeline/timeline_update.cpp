// Brings a timeline's scene up to date, a part at a time. Workers load the nodes that miss the cache while the coarser
// picture shows, so the window never waits for the disk. A part that had misses stays stale, and is rebuilt in the next
// update.
#include <cmath>

#include "client/analysis/search/line_scan.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/zones/busy_range.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/display/bins.hpp"
#include "client/viewer/timeline/display/scan_columns.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {
namespace {

constexpr Nanos kFirstLiveSpan = 2 * kSecond;
constexpr Nanos kCandidateTimeout = 100 * kMillisecond;
constexpr Nanos kLiveOverviewInterval = 250 * kMillisecond;
constexpr double kSelectionMargin = 0.15;
constexpr double kFitMargin = 0.45;

}  // namespace

Range Timeline::bounds(const Snapshot& snapshot) const {
  return {snapshot.begin, std::max(snapshot.end, snapshot.begin + (live_ ? kFirstLiveSpan : 1))};
}

TimeView Timeline::view_for(const Snapshot& snapshot) const {
  TimeView view = view_;
  const Range all = bounds(snapshot);
  if (untouched_)
    view.show(live_ ? Range{all.from, all.from + kFirstLiveSpan} : busy_range(snapshot).value_or(all), kViewMargin);
  // Moving by whole pixels keeps each column's contents, so the picture does not shimmer.
  if (following_) view.pan(std::floor(view.x_of(newest_of_programs(snapshot)) - view.width() * (1 - kViewMargin)) + 1);
  if (!following_ || view.x_of(all.from) > view.width() * kViewMargin) view.keep_within(all);
  return view;
}

ViewContext Timeline::view_context(Reader& reader, const Snapshot& snapshot, const Layout& layout,
                                   const TimeView& view) const {
  return {reader,         snapshot,    layout,       view,
          scene_.scroll,  height_,     budget_,      bin_for(tracks_.bin, view),
          search().get(), &functions_, tracks_.xray, tracks_.shows_switches};
}

bool Timeline::is_stale() const {
  return picture_is_stale_ || foreground_is_stale_ || readout_is_stale_ || !searches_.empty() ||
         marks().now() != shown_marks_;
}

bool Timeline::update() {
  if (height_ == 0) return false;
  marks().follow(capture_.snapshot()->annotations.bookmarks);
  const bool was_stale = is_stale();
  if (restored_ && restored_->range) {
    view_.show(*restored_->range, 0);
    following_ = untouched_ = false;
  }
  const bool adopted = adopt_snapshot();
  if (restored_) {
    update_picture();
    scroll_to(std::exchange(restored_, std::nullopt)->scroll);
  }
  run_searches();
  if (reveal_ != Reveal::none) reveal_selection();
  if (picture_is_stale_) update_picture();
  if (overview_is_due_ && now() >= next_overview_at_) update_overview();
  const bool is_changed = matches_.update(capture_, loader_, scene_) || was_stale || adopted || foreground_is_stale_;
  if (foreground_is_stale_ || marks().now() != shown_marks_) update_foreground();
  if (readout_is_stale_) update_readout();
  return is_changed;
}

bool Timeline::adopt_snapshot() {
  if (candidate_ == nullptr && !paused_ && capture_.snapshot() != scene_.snapshot) {
    candidate_ = capture_.snapshot();
    candidate_since_ = now();
  }
  if (candidate_ == nullptr) return false;

  Reader reader(capture_, loader_);
  const TimeView view = view_for(*candidate_);
  Layout layout = layout_for(reader, *candidate_, view);
  DisplayList kept = make_kept_list(view_context(reader, *candidate_, layout, view));
  DisplayList list = make_display_list(view_context(reader, *candidate_, layout, view));
  // Keep the old snapshot until the new one is loaded, or until the timeout, so that new data does not flicker.
  if (reader.misses() != 0 && !layout_.tracks.empty() && now() - candidate_since_ < kCandidateTimeout) return false;

  if (selection_ && selection_->track.kind == DisplayKind::zones)
    selection_->track.index = index_after(*scene_.snapshot, *candidate_, selection_->track.track_index());
  scene_.snapshot = std::exchange(candidate_, nullptr);
  scene_.list = std::move(list);
  scene_.kept = std::move(kept);
  matches_.follow_snapshot(scene_);
  view_ = view;
  picture_is_stale_ = reader.misses() != 0;
  set_layout(std::move(layout));
  foreground_is_stale_ = readout_is_stale_ = overview_is_due_ = true;
  return true;
}

Layout Timeline::layout_for(Reader& reader, const Snapshot& snapshot, const TimeView& view) {
  std::function<bool(TrackId)> is_active = [&](TrackId id) {
    if (id.traits().is_always_active) return true;
    if (id.traits().has_track) {
      const Track& track = *snapshot.tracks[id.track_index()];
      const Range range = view.range();
      const Nanos reach = (range.to - range.from) / 2;
      return track.kind == TrackKind::schedule ? zone_near(reader, track, 1, range.from + reach, reach).has_value()
                                               : has_zones_in(reader, track, range);
    }
    return id.kind == DisplayKind::frames ||
           count_points(reader, *snapshot.series[id.series_index()], view.range()) != 0;
  };
  if (!tracks_.hides_idle) is_active = nullptr;
  Layout layout(snapshot, capture_.dictionary, Metrics(scale_, tracks_.row_height), tracks_, height_, is_active);
  for (const PlacedTrack& placed : layout.tracks) {
    if (placed.id.kind == DisplayKind::function && !functions_.contains(placed.id.function_name()))
      functions_[placed.id.function_name()] = scan_for_row(capture_.dictionary, placed.id.function_name());
  }
  return layout;
}

void Timeline::set_layout(Layout layout) {
  layout_ = std::move(layout);
  layout_is_stale_ = false;
  std::erase_if(functions_,
                [&](const auto& each) { return !tracks_.functions.contains(capture_.dictionary.text(each.first)); });
  readout_is_stale_ = true;
  scene_.metrics = layout_.metrics;
  scene_.content_height = layout_.height;
  scene_.left_out = layout_.left_out;
  scroll_to(scene_.scroll);
}

void Timeline::invalidate() {
  layout_is_stale_ = picture_is_stale_ = overview_is_due_ = true;
  next_overview_at_ = 0;
}

void Timeline::update_picture() {
  Reader reader(capture_, loader_);
  view_ = view_for(*scene_.snapshot);
  if (layout_is_stale_ || tracks_.hides_idle) set_layout(layout_for(reader, *scene_.snapshot, view_));
  scene_.kept = make_kept_list(view_context(reader));
  scene_.list = make_display_list(view_context(reader));
  picture_is_stale_ = reader.misses() != 0;
  foreground_is_stale_ = true;
  readout_is_stale_ |= !caret_;
}

void Timeline::update_overview() {
  if (overview_height_ == 0) {
    // The scroll bar still needs the whole capture's scale.
    scene_.overview = {view_};
    scene_.overview.view.show(bounds(*scene_.snapshot), kViewMargin);
    overview_snapshot_ = nullptr;
    overview_is_due_ = false;
    foreground_is_stale_ = true;
    return;
  }
  if (overview_snapshot_ == nullptr) overview_snapshot_ = scene_.snapshot;
  const Snapshot& snapshot = *overview_snapshot_;
  const Layout layout(snapshot, capture_.dictionary, scene_.metrics, {}, 0);
  TimeView view = view_;
  view.show(bounds(snapshot), kViewMargin);
  Reader reader(capture_, loader_);
  Overview overview = make_overview({reader, snapshot, layout, view, 0, overview_height_, budget_});
  if (reader.misses() != 0) return;
  scene_.overview = std::move(overview);
  overview_is_due_ = std::exchange(overview_snapshot_, nullptr) != scene_.snapshot;
  next_overview_at_ = live_ ? now() + kLiveOverviewInterval : 0;
  foreground_is_stale_ = true;
}

void Timeline::run_searches() {
  for (; !searches_.empty(); searches_.pop_front()) {
    Reader reader(capture_, loader_);
    const std::optional<TimelineItem> found = searches_.front().second(view_context(reader));
    if (reader.misses() != 0) return;
    if (found) select(found, searches_.front().first);
  }
}

/// Describes `item` into `focus`. After a cache miss, it leaves `focus` unchanged and returns false.
bool Timeline::update_focus(const std::optional<TimelineItem>& item, Detail detail, Reader& reader,
                            std::optional<Focus>& focus) {
  std::optional<Description> description = item ? describe_item(reader, *scene_.snapshot, *item, detail) : std::nullopt;
  if (reader.misses() != 0) return false;
  focus.reset();
  if (!description) return true;
  const Range span = description->span;
  focus = {std::move(*description), box_of(view_context(reader), *item, span)};
  return true;
}

void Timeline::unfold_selection() {
  if (!selection_ || !selection_->zone || shows(selection_->track)) return;
  const PlacedTrack* head =
      layout_.find({DisplayKind::zones, scene_.snapshot->tracks[selection_->track.track_index()]->parent});
  if (head == nullptr || !head->is_folded) return;
  flip(edit_tracks().toggled, head->key);
  update_picture();
}

void Timeline::reveal_selection() {
  unfold_selection();
  Reader reader(capture_, loader_);
  if (!update_focus(selection_, Detail::full, reader, scene_.selected)) return;
  const Reveal reveal = std::exchange(reveal_, Reveal::none);
  if (!scene_.selected) return;
  const Range span = scene_.selected->description.span;
  const double pixels = static_cast<double>(span.to - span.from) / view_.scale();
  if (reveal == Reveal::zoom) {
    show(span, kSelectionMargin);
  } else if (reveal == Reveal::fit && span.to != span.from &&
             (pixels < layout_.metrics.padding || pixels > view_.width())) {
    show(span, pixels > view_.width() ? kSelectionMargin : kFitMargin);
  } else {
    bring_into_view(span);
  }
  if (const PlacedTrack* placed = layout_.find(selection_->track); placed != nullptr && !placed->is_kept) {
    const int top =
        layout_.row_top(*placed, selection_->zone ? std::min(selection_->zone->depth, placed->rows - 1) : 0);
    // A member's row does not name its group, so the group's first row is scrolled into view too, if there is room.
    const PlacedTrack* head = placed;
    while (head->is_member && head != layout_.tracks.data()) --head;
    const int bottom = top + layout_.metrics.row + layout_.metrics.padding;
    const int first = head != placed && bottom - head->top <= height_ - layout_.kept_height ? head->top : top;
    if (first < scene_.scroll + layout_.kept_height || top + layout_.metrics.row > scene_.scroll + height_)
      scroll_to(std::clamp(top - (height_ + 2 * layout_.kept_height) / 3,
                           std::min(bottom - height_, first - layout_.kept_height), first - layout_.kept_height));
  }
}

void Timeline::update_foreground() {
  Reader selecting(capture_, loader_);
  Reader pointing(capture_, loader_);
  Reader marking(capture_, loader_);
  update_focus(selection_, Detail::full, selecting, scene_.selected);
  update_focus(pointer_ ? pick(view_context(pointing), pointer_->x, pointer_->y) : std::nullopt, Detail::brief,
               pointing, scene_.hovered);
  shown_marks_ = marks().now();
  scene_.overlay = make_overlay(view_context(marking), shown_marks_);
  scene_.arrows = make_arrows(view_context(marking), selection_, path_);
  foreground_is_stale_ = selecting.misses() + pointing.misses() + marking.misses() != 0;

  const TimeView& whole = scene_.overview.view;
  scene_.overview_overlay = make_overlay({marking, *scene_.snapshot, layout_, whole}, shown_marks_);
  scene_.view_left = std::clamp<double>(whole.x_of(view_.range().from), 0, whole.width());
  scene_.view_right = std::clamp<double>(whole.x_of(view_.range().to), 0, whole.width());

  scene_.caret_x = caret_ ? view_.column_of(*caret_) : std::nullopt;
  const Nanos since = caret_.value_or(0) - scene_.snapshot->begin;
  scene_.caret_label = caret_ ? format_moment(since, std::min(static_cast<Nanos>(view_.scale()), since / 10)) : "";
  scene_.bin = bin_for(tracks_.bin, view_);
  scene_.span_label = format_time(std::llround(view_.scale() * view_.width()));
}

void Timeline::update_readout() {
  Reader reader(capture_, loader_);
  // Without a caret, counters show their last values in view.
  const Nanos time = caret_.value_or(std::min(view_.range().to, scene_.snapshot->end));
  std::vector<TrackReadout> readouts = read_tracks(view_context(reader), time, !caret_, scene_.readouts_are_partial);
  readout_is_stale_ = reader.misses() != 0;
  if (!readout_is_stale_) scene_.readouts = std::move(readouts);
}

}  // namespace kymo::viewer
