#include "client/timeline/timeline.hpp"

#include <cmath>

#include "client/analysis/point_lookup.hpp"
#include "client/analysis/units.hpp"

namespace kymo {
namespace {

constexpr Nanos kFirstLiveSpan = 2 * kSecond;
constexpr Nanos kCandidatePatience = 100 * kMillisecond;
constexpr double kSelectionMargin = 0.15;

}  // namespace

Timeline::Timeline(Capture& capture, Loader* loader, bool live)
    : capture_(capture), loader_(loader), live_(live), following_(live) {}

Range Timeline::bounds(const Snapshot& snapshot) const {
  return {snapshot.begin, std::max(snapshot.end, snapshot.begin + (live_ ? kFirstLiveSpan : 1))};
}

TimeView Timeline::view_for(const Snapshot& snapshot) const {
  TimeView view = view_;
  const Range all = bounds(snapshot);
  if (untouched_) view.show(live_ ? Range{all.from, all.from + kFirstLiveSpan} : all, kViewMargin);
  // Moving by whole pixels keeps each column's contents, so the picture does not shimmer.
  if (following_) view.pan(std::floor(view.x_of(snapshot.end) - view.width() * (1 - kViewMargin)) + 1);
  if (!following_ || view.x_of(all.from) > view.width() * kViewMargin) view.keep_within(all);
  return view;
}

Vantage Timeline::vantage(Reader& reader) const {
  return {reader, *scene_.snapshot, layout_, view_, scene_.scroll, height_};
}

bool Timeline::update() {
  if (height_ == 0) return false;
  const bool was_stale = picture_is_stale_ || focus_is_stale_ || readout_is_stale_ || search_;
  const bool adopted = adopt_snapshot();
  if (search_) run_search();
  if (zoom_wanted_) update_focus();
  if (picture_is_stale_) update_picture();
  if (focus_is_stale_) update_focus();
  if (readout_is_stale_) update_readout();
  return was_stale || adopted;
}

bool Timeline::adopt_snapshot() {
  if (candidate_ == nullptr && !paused_ && capture_.snapshot() != scene_.snapshot) {
    candidate_ = capture_.snapshot();
    candidate_since_ = now();
  }
  if (candidate_ == nullptr) return false;

  Reader reader(capture_, loader_);
  Layout layout(*candidate_, capture_.dictionary, scene_.metrics, collapsed_);
  const TimeView view = view_for(*candidate_);
  DisplayList list = make_display_list({reader, *candidate_, layout, view, scene_.scroll, height_});
  if (reader.misses() != 0 && !layout_.tracks.empty() && now() - candidate_since_ < kCandidatePatience) return false;

  scene_.snapshot = std::exchange(candidate_, nullptr);
  scene_.list = std::move(list);
  scene_.content_height = layout.height;
  layout_ = std::move(layout);
  view_ = view;
  picture_is_stale_ = reader.misses() != 0;
  focus_is_stale_ = readout_is_stale_ = true;
  return true;
}

void Timeline::update_picture() {
  Reader reader(capture_, loader_);
  view_ = view_for(*scene_.snapshot);
  scene_.list = make_display_list(vantage(reader));
  picture_is_stale_ = reader.misses() != 0;
  focus_is_stale_ = true;
  readout_is_stale_ |= !caret_;
}

/// While an answer is not whole, the one before it stays.
void Timeline::update_focus() {
  const Snapshot& snapshot = *scene_.snapshot;
  focus_is_stale_ = false;
  const auto focus_on = [&](Reader& reader, const std::optional<Item>& item, Detail detail,
                            std::optional<Focus>& focus) {
    std::optional<Description> description = item ? describe(reader, snapshot, *item, detail) : std::nullopt;
    focus_is_stale_ |= reader.misses() != 0;
    if (reader.misses() != 0) return false;
    focus.reset();
    if (!description) return true;
    const Range span = description->span;
    focus = {std::move(*description), box_of(vantage(reader), *item, span)};
    return true;
  };

  Reader selecting(capture_, loader_);
  if (focus_on(selecting, selection_, Detail::full, scene_.selected) && std::exchange(zoom_wanted_, false) &&
      scene_.selected) {
    show(scene_.selected->description.span, kSelectionMargin);
    if (const Track* track = layout_.find(selection_->track)) {
      const int top =
          layout_.row_top(*track, selection_->zone ? std::min(selection_->zone->depth, track->rows - 1) : 0);
      if (top < scene_.scroll || top + layout_.metrics.row > scene_.scroll + height_) scroll_to(top - height_ / 3);
    }
  }
  Reader pointing(capture_, loader_);

  focus_on(pointing, pointer_ ? pick(vantage(pointing), pointer_->x, pointer_->y) : std::nullopt, Detail::brief,
           scene_.hovered);

  const double caret_x = caret_ ? view_.x_of(*caret_) : -1;
  scene_.caret_x = caret_x >= 0 && caret_x < view_.width() ? std::optional(static_cast<int>(caret_x)) : std::nullopt;
  scene_.caret_label = caret_ ? format_moment(*caret_ - snapshot.begin, static_cast<Nanos>(view_.scale())) : "";
  scene_.span_label = format_time(static_cast<Nanos>(view_.scale() * view_.width()));
}

void Timeline::update_readout() {
  const Snapshot& snapshot = *scene_.snapshot;
  Reader reader(capture_, loader_);
  // Without a caret, counters show their last values in view.
  std::vector<TrackReadout> readouts = read_tracks(
      vantage(reader), caret_.value_or(std::min(view_.range().to, snapshot.end)), !caret_, scene_.readouts_are_partial);

  readout_is_stale_ = reader.misses() != 0;
  if (!readout_is_stale_) scene_.readouts = std::move(readouts);
}

void Timeline::run_search() {
  Reader reader(capture_, loader_);
  const std::optional<Item> found = search_(reader);
  if (reader.misses() != 0) return;
  search_ = nullptr;
  if (!found) return;
  select(found);
  zoom_to_selection();
}

void Timeline::lay_out() {
  layout_ = Layout(*scene_.snapshot, capture_.dictionary, scene_.metrics, collapsed_);
  scene_.content_height = layout_.height;
  scroll_to(scene_.scroll);
  picture_is_stale_ = readout_is_stale_ = true;
}

void Timeline::moved() {
  following_ = untouched_ = false;
  view_.keep_within(bounds(*scene_.snapshot));
  picture_is_stale_ = true;
}

void Timeline::resize(int width, int height, const Metrics& metrics) {
  if (width == view_.width() && height == height_ && metrics == scene_.metrics) return;
  view_.resize(width);
  height_ = std::max(height, 1);
  scene_.metrics = metrics;
  lay_out();
}

void Timeline::zoom(double x, double factor) {
  view_.zoom(x, factor);
  moved();
}

void Timeline::zoom(double factor) {
  zoom(pointer_ ? pointer_->x : scene_.caret_x.value_or(view_.width() / 2), factor);
}

void Timeline::pan(double pixels) {
  view_.pan(pixels);
  moved();
}

void Timeline::scroll_to(int scroll) {
  scroll = std::clamp(scroll, 0, std::max(layout_.height - height_, 0));
  if (std::exchange(scene_.scroll, scroll) != scroll) picture_is_stale_ = readout_is_stale_ = true;
}

void Timeline::show(Range range, double margin) {
  view_.show(range, margin);
  moved();
}

void Timeline::show_all() {
  show(bounds(*scene_.snapshot), kViewMargin);
}

void Timeline::toggle(TrackId track) {
  if (collapsed_.erase(track) == 0) collapsed_.insert(track);
  lay_out();
}

void Timeline::follow() {
  paused_ = false;
  following_ = live_;
  if (!live_) pan(view_.x_of(scene_.snapshot->end));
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
  picture_is_stale_ = true;
}

void Timeline::point_at(std::optional<Pointer> pointer) {
  focus_is_stale_ |= std::exchange(pointer_, pointer) != pointer;
}

void Timeline::scrub(double x) {
  const Snapshot& snapshot = *scene_.snapshot;
  const Nanos time =
      std::clamp(view_.time_at(std::clamp<double>(x, 0, view_.width() - 1) + 0.5), snapshot.begin, snapshot.end);
  following_ = untouched_ = false;
  if (std::exchange(caret_, time) != time) focus_is_stale_ = readout_is_stale_ = true;
}

void Timeline::clear_caret() {
  caret_.reset();
  focus_is_stale_ = readout_is_stale_ = true;
}

void Timeline::select(std::optional<Item> item) {
  selection_ = item;
  focus_is_stale_ = true;
}

void Timeline::select_at(Pointer pointer) {
  Reader reader(capture_, loader_);
  select(pick(vantage(reader), pointer.x, pointer.y));
  highlight(std::nullopt);
}

void Timeline::zoom_to_selection() {
  zoom_wanted_ = focus_is_stale_ = true;
}

void Timeline::highlight(std::optional<NameId> name) {
  scene_.highlight = name;
  focus_is_stale_ = true;
}

void Timeline::go_to_zone(NameId name, Nanos length) {
  search_ = [this, name, length](Reader& reader) -> std::optional<Item> {
    const Snapshot& snapshot = *scene_.snapshot;
    for (uint32_t place = 0; place < snapshot.threads.size(); ++place) {
      const auto zone = find_by_length(reader, *snapshot.threads[place], name, length, kStartOfTime);
      if (zone) return Item{{TrackKind::thread, place}, zone};
    }
    return std::nullopt;
  };
}

void Timeline::go_to_slowest_frame() {
  search_ = [this](Reader& reader) -> std::optional<Item> {
    for (const Track& track : layout_.tracks) {
      if (track.id.kind != TrackKind::frames) continue;
      const Series& series = *scene_.snapshot->series[track.id.place];
      if (static_cast<double>(open_frame_length(*scene_.snapshot, series)) > std::max(series.total.max, 0.0)) {
        return Item{track.id, std::nullopt, track.id.place, series.total.last_time};
      }
      const std::optional<Point> end = greatest_point(reader, series);
      if (end && end->number > 0) return Item{track.id, std::nullopt, track.id.place, end->time - 1};
    }
    return std::nullopt;
  };
}

}  // namespace kymo
