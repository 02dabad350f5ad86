#include "client/viewer/timeline/time_view.hpp"

#include <cmath>

namespace kymo::viewer {
namespace {

/// Stays inside the times that a stream can hold.
Nanos advance(Nanos time, double nanoseconds) {
  constexpr auto kFarthest = static_cast<double>(kEndOfTime);
  return std::clamp(time + static_cast<Nanos>(std::clamp(nanoseconds, -kFarthest, kFarthest)), kStartOfTime + 1,
                    kEndOfTime - 1);
}

double scale_for(Range range, int width, double margin) {
  return std::max(static_cast<double>(range.to - range.from) / (width * (1 - 2 * margin)), TimeView::kLeastScale);
}

}  // namespace

Nanos TimeView::time_at(double x) const {
  return advance(origin_, std::floor(fraction_ + x * scale_));
}

void TimeView::shift(double nanoseconds) {
  const double whole = std::floor(fraction_ + nanoseconds);
  origin_ = advance(origin_, whole);
  fraction_ = fraction_ + nanoseconds - whole;
}

void TimeView::resize(int width) {
  width = std::max(width, 1);
  if (width != width_) scale_ = std::max(scale_ * width_ / width, kLeastScale);
  width_ = width;
}

void TimeView::show(Range range, double margin) {
  scale_ = scale_for(range, width_, margin);
  origin_ = range.from;
  fraction_ = 0;
  shift((static_cast<double>(range.to - range.from) - width_ * scale_) / 2);
}

void TimeView::pan(double pixels) {
  shift(pixels * scale_);
}

void TimeView::zoom(double x, double factor) {
  const double scale = std::max(scale_ / factor, kLeastScale);
  shift(x * (scale_ - scale));
  scale_ = scale;
}

void TimeView::keep_within(Range bounds) {
  if (scale_ >= scale_for(bounds, width_, kViewMargin)) return show(bounds, kViewMargin);
  const double margin = width_ * kViewMargin;
  if (x_of(bounds.from) > margin) {
    origin_ = bounds.from;
    fraction_ = 0;
    pan(-margin);
  } else if (x_of(bounds.to) < width_ - margin) {
    origin_ = bounds.to;
    fraction_ = 0;
    pan(margin - width_);
  }
}

}  // namespace kymo::viewer
