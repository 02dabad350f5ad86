#include "client/viewer/timeline/parts/cursor.hpp"

namespace kymo::viewer {

void Cursor::point_at(std::optional<Pointer> pointer) {
  if (std::exchange(pointer_, pointer) == pointer) return;
  stale_.foreground = true;
  has_jumped_ = false;
}

void Cursor::scrub(double x) {
  const TimeView& view = viewport_.view();
  has_jumped_ = false;
  set_caret(view.time_at(std::clamp<double>(x, 0, view.width() - 1) + 0.5));
  viewport_.hold();
}

void Cursor::set_caret(std::optional<Nanos> time) {
  if (time) time = std::clamp(*time, scene_.snapshot->begin, scene_.snapshot->end);
  if (std::exchange(caret_, time) != time) stale_.foreground = stale_.readout = true;
}

Nanos Cursor::snap(Pointer pointer) const {
  Reader reader = contexts_.make_reader();
  const double x = std::clamp<double>(pointer.x, 0, viewport_.view().width() - 1);
  return std::clamp(snapped_time(contexts_.make(reader), x, pointer.y), scene_.snapshot->begin, scene_.snapshot->end);
}

Nanos Cursor::time_for_mark() const {
  const TimeView& view = viewport_.view();
  if (pointer_ && !has_jumped_) return snap(*pointer_);
  if (caret_ && !has_jumped_ && view.column_of(*caret_)) return *caret_;
  if (scene_.selected && view.column_of(scene_.selected->description.span.from))
    return scene_.selected->description.span.from;
  return snap(pointer_.value_or(Pointer{view.width() / 2.0, -1}));
}

double Cursor::zoom_anchor() const {
  return pointer_ ? pointer_->x : scene_.caret_x.value_or(viewport_.view().width() / 2);
}

}  // namespace kymo::viewer
