// What the user asks of a timeline. timeline_update.cpp makes the scene follow.
#include "client/viewer/timeline/timeline.hpp"

#include <cmath>

#include "client/capture/model/text.hpp"

namespace kymo::viewer {

const TrackHeader* Scene::header_at(int y) const {
  for (const TrackHeader& header : (y < kept.bottom ? kept : list).headers) {
    if (y < header.top + header.height) return &header;
  }
  return nullptr;
}

Timeline::Timeline(Capture& capture, Loader* loader, bool live, std::shared_ptr<Marks> shared_marks)
    : capture_(capture),
      loader_(loader),
      marks_(shared_marks != nullptr ? std::move(shared_marks)
                                     : std::make_shared<Marks>(capture.snapshot()->annotations)),
      live_(live),
      following_(live) {}

ViewState Timeline::state() const {
  ViewState state{name, tracks_, std::nullopt, scene_.scroll};
  if (restored_) {
    state.range = restored_->range;
    state.scroll = restored_->scroll;
  } else if (!untouched_ && !following_) {
    state.range = {view_.time_at(0), view_.time_at(view_.width())};
  }
  return state;
}

void Timeline::restore(const ViewState& state) {
  name = state.name;
  edit_tracks() = state.tracks;
  restored_ = state;
}

void Timeline::resize(int width, int height, float scale, int overview_height) {
  if (width == view_.width() && height == height_ && scale == scale_ && overview_height == overview_height_) return;
  view_.resize(width);
  height_ = std::max(height, 1);
  overview_height_ = overview_height;
  scale_ = scale;
  invalidate();
}

void Timeline::move_to(TimeView view, bool is_jump) {
  view.keep_within(bounds(*scene_.snapshot));
  if (view != view_) history_.leave(view_, is_jump, now());
  view_ = view;
  following_ = untouched_ = false;
  picture_is_stale_ = true;
}

void Timeline::zoom(double x, double factor) {
  TimeView view = view_;
  view.zoom(x, factor);
  move_to(view, false);
}

void Timeline::zoom(double factor) {
  zoom(pointer_ ? pointer_->x : scene_.caret_x.value_or(view_.width() / 2), factor);
}

void Timeline::pan(double pixels) {
  TimeView view = view_;
  view.pan(pixels);
  move_to(view, false);
}

void Timeline::scroll_to(int scroll) {
  scroll = std::clamp(scroll, 0, std::max(layout_.height - (allows_blank_end_ ? 0 : height_), 0));
  if (std::exchange(scene_.scroll, scroll) != scroll) picture_is_stale_ = readout_is_stale_ = true;
}

void Timeline::show(Range range, double margin) {
  TimeView view = view_;
  view.show(range, margin);
  move_to(view, true);
}

void Timeline::drag_to(Range range) {
  TimeView view = view_;
  view.show(range, 0);
  move_to(view, false);
}

void Timeline::bring_into_view(Range range) {
  const double left = view_.x_of(range.from);
  const double right = view_.x_of(range.to);
  const double width = view_.width();
  const bool fits = right - left < width;
  TimeView view = view_;
  if (fits ? left < 0 || right >= width : right < 0 || left >= width)
    view.pan(std::round(fits ? (left + right - width) / 2 : left - width / 10));
  move_to(view, true);
}

void Timeline::show_all() {
  show(bounds(*scene_.snapshot), kViewMargin);
}

void Timeline::revisit(int direction) {
  history_.go(direction, view_);
  following_ = untouched_ = false;
  picture_is_stale_ = true;
}

TrackChoices& Timeline::edit_tracks() {
  invalidate();
  return tracks_;
}

void Timeline::show_function(NameId function) {
  const std::string& text = capture_.dictionary.text(function);
  TrackChoices& tracks = edit_tracks();
  tracks.functions.insert(text);
  // Otherwise a filter would hide it, or it would be added out of view.
  const TrackKey key{DisplayKind::function, printable(text)};
  if (!tracks.filter.matches(key.name) || scene_.scroll != 0) tracks.kept.insert(key);
}

bool Timeline::can_move(TrackId track, TrackId beside) const {
  const auto is_member = [&](TrackId id) { return shows(id) && layout_.find(id)->is_member; };
  return track != beside && !is_member(track) && !is_member(beside) && !track.traits().is_header &&
         !beside.traits().is_header && process_of(*scene_.snapshot, track) == process_of(*scene_.snapshot, beside);
}

void Timeline::set_budget(Nanos budget) {
  budget_ = budget;
  invalidate();
}

void Timeline::follow() {
  paused_ = false;
  if (live_ && !following_) history_.leave(view_, true, now());
  following_ = live_;
  if (!live_) bring_into_view({scene_.snapshot->end, scene_.snapshot->end});
  picture_is_stale_ = true;
}

void Timeline::set_paused(bool paused) {
  paused_ = paused;
  candidate_ = nullptr;
}

void Timeline::end_live() {
  if (!std::exchange(live_, false)) return;
  untouched_ &= !paused_;
  following_ = false;
  invalidate();
}

void Timeline::point_at(std::optional<Pointer> pointer) {
  if (std::exchange(pointer_, pointer) == pointer) return;
  foreground_is_stale_ = true;
  has_jumped_ = false;
}

void Timeline::scrub(double x) {
  has_jumped_ = false;
  set_caret(view_.time_at(std::clamp<double>(x, 0, view_.width() - 1) + 0.5));
  following_ = untouched_ = false;
}

void Timeline::set_caret(std::optional<Nanos> time) {
  if (time) time = std::clamp(*time, scene_.snapshot->begin, scene_.snapshot->end);
  if (std::exchange(caret_, time) != time) foreground_is_stale_ = readout_is_stale_ = true;
}

Nanos Timeline::snap(Pointer pointer) {
  Reader reader(capture_, loader_);
  const double x = std::clamp<double>(pointer.x, 0, view_.width() - 1);
  return std::clamp(snapped_time(view_context(reader), x, pointer.y), scene_.snapshot->begin, scene_.snapshot->end);
}

Nanos Timeline::time_for_mark() {
  if (pointer_ && !has_jumped_) return snap(*pointer_);
  if (caret_ && !has_jumped_ && view_.column_of(*caret_)) return *caret_;
  if (scene_.selected && view_.column_of(scene_.selected->description.span.from))
    return scene_.selected->description.span.from;
  return snap(pointer_.value_or(Pointer{view_.width() / 2.0, -1}));
}

void Timeline::add_pin(Pointer pointer) {
  const TrackHeader* header = scene_.header_at(pointer.y);
  if (header == nullptr || !header->id.traits().is_chart) return;
  const Series& series = *scene_.snapshot->series[header->id.series_index()];
  marks().add_pin({snap(pointer), series.stream, capture_.dictionary.text(series.name)});
}

void Timeline::select(std::optional<TimelineItem> item, Reveal reveal) {
  selection_ = item;
  reveal_ = reveal;
  has_jumped_ = item && reveal != Reveal::none;
  matches_.start_rank(selection_, scene_);
  foreground_is_stale_ = true;
}

void Timeline::select_at(Pointer pointer) {
  Reader reader(capture_, loader_);
  select(pick(view_context(reader), pointer.x, pointer.y), reveal_);
  highlight(std::nullopt);
}

void Timeline::set_search(std::shared_ptr<const ZoneSearch> search, bool counts) {
  if (search == matches_.search()) return;
  matches_.set_search(std::move(search), counts, scene_);
  searches_.clear();
  matches_.start_rank(selection_, scene_);
  picture_is_stale_ = true;
}

void Timeline::show_path(std::vector<PathStep> path) {
  foreground_is_stale_ |= !path.empty() || !path_.empty();
  path_ = std::move(path);
}

void Timeline::highlight(std::optional<NameId> zone_name) {
  scene_.highlight = zone_name;
  foreground_is_stale_ = true;
}

}  // namespace kymo::viewer
