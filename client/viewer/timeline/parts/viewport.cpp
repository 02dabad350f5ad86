#include "client/viewer/timeline/parts/viewport.hpp"

#include <algorithm>
#include <cmath>

#include "client/analysis/zones/busy_range.hpp"

namespace kymo::viewer {
namespace {

constexpr Nanos kFirstLiveSpan = 2 * kSecond;
constexpr double kSelectionMargin = 0.15;
constexpr double kFitMargin = 0.45;

/// The first view of a live program with frames: a few recent ones, which stand still for long enough to be read.
/// None if frames are slow or have stopped coming. `shown` is the range in view now.
std::optional<Range> recent_frames(const Snapshot& snapshot, Range shown) {
  constexpr Nanos kShownFrames = 4;
  constexpr Nanos kStillTime = 500 * kMillisecond;
  constexpr Nanos kLag = 100 * kMillisecond;  // until tasks, locks and schedules have caught up
  const auto frames = std::ranges::find_if(snapshot.series, [](const auto& each) {
    return each->kind == SeriesKind::frames && each->frames > kShownFrames;
  });
  if (frames == snapshot.series.end()) return std::nullopt;
  const Nanos length = std::max<Nanos>((*frames)->frames_time / static_cast<Nanos>((*frames)->frames), 1);
  const Nanos last = (*frames)->total.last_time;
  if (length > kFirstLiveSpan / (2 * kShownFrames) || newest_of_programs(snapshot) - last > kStillTime + length)
    return std::nullopt;
  const Nanos end = std::max(last - kLag / length * length, (*frames)->total.first_time + kShownFrames * length);
  const bool stays =
      shown.to - shown.from < kFirstLiveSpan * 3 / 4 && shown.from > snapshot.begin && end - shown.to < kStillTime;
  return stays ? shown : Range{end - kShownFrames * length, end};
}

}  // namespace

std::optional<Range> Viewport::chosen_range() const {
  if (is_initial_ || is_following_) return std::nullopt;
  return Range{view_.time_at(0), view_.time_at(view_.width())};
}

void Viewport::move_to(TimeView view, bool is_jump) {
  view.keep_within(bounds(*scene_.snapshot));
  if (view != view_) history_.leave(view_, is_jump, now());
  view_ = view;
  hold();
  stale_.picture = true;
}

void Viewport::zoom(double x, double factor) {
  TimeView view = view_;
  view.zoom(x, factor);
  move_to(view, false);
}

void Viewport::pan(double pixels) {
  TimeView view = view_;
  view.pan(pixels);
  move_to(view, false);
}

void Viewport::show(Range range, double margin) {
  TimeView view = view_;
  view.show(range, margin);
  move_to(view, true);
}

void Viewport::drag_to(Range range) {
  TimeView view = view_;
  view.show(range, 0);
  move_to(view, false);
}

void Viewport::bring_into_view(Range range) {
  const double left = view_.x_of(range.from);
  const double right = view_.x_of(range.to);
  const double width = view_.width();
  const bool fits = right - left < width;
  TimeView view = view_;
  if (fits ? left < 0 || right >= width : right < 0 || left >= width)
    view.pan(std::round(fits ? (left + right - width) / 2 : left - width / 10));
  move_to(view, true);
}

void Viewport::reveal(Range span, Reveal how) {
  const double pixels = static_cast<double>(span.to - span.from) / view_.scale();
  if (how == Reveal::zoom) {
    show(span, kSelectionMargin);
  } else if (how == Reveal::fit && span.to != span.from &&
             (pixels < scene_.metrics.padding || pixels > view_.width())) {
    show(span, pixels > view_.width() ? kSelectionMargin : kFitMargin);
  } else {
    bring_into_view(span);
  }
}

void Viewport::show_all() {
  show(bounds(*scene_.snapshot), kViewMargin);
}

void Viewport::revisit(int direction) {
  history_.go(direction, view_);
  hold();
  stale_.picture = true;
}

void Viewport::follow() {
  if (is_live_ && !is_following_) history_.leave(view_, true, now());
  is_following_ = is_live_;
  if (!is_live_) bring_into_view({scene_.snapshot->end, scene_.snapshot->end});
  stale_.picture = true;
}

void Viewport::restore(Range range) {
  view_.show(range, 0);
  hold();
}

void Viewport::end_live(bool is_paused) {
  if (!std::exchange(is_live_, false)) return;
  is_initial_ &= !is_paused;
  is_following_ = false;
  stale_.mark_all();
}

Range Viewport::bounds(const Snapshot& snapshot) const {
  return {snapshot.begin, std::max(snapshot.end, snapshot.begin + (is_live_ ? kFirstLiveSpan : 1))};
}

TimeView Viewport::view_for(const Snapshot& snapshot) const {
  TimeView view = view_;
  const Range all = bounds(snapshot);
  if (const std::optional<Range> frames =
          is_initial_ && is_live_ ? recent_frames(snapshot, view.range()) : std::nullopt) {
    if (*frames != view.range()) view.show(*frames, kViewMargin);
    return view;
  }
  if (is_initial_)
    view.show(is_live_ ? Range{all.from, all.from + kFirstLiveSpan} : busy_range(snapshot).value_or(all), kViewMargin);
  // Moving by whole pixels keeps each column's contents, so the picture does not shimmer.
  if (is_following_)
    view.pan(std::floor(view.x_of(newest_of_programs(snapshot)) - view.width() * (1 - kViewMargin)) + 1);
  if (!is_following_ || view.x_of(all.from) > view.width() * kViewMargin) view.keep_within(all);
  return view;
}

}  // namespace kymo::viewer
