#include "client/viewer/timeline/parts/overview_builder.hpp"

namespace kymo::viewer {
namespace {

constexpr Nanos kLiveOverviewInterval = 250 * kMillisecond;

}  // namespace

void OverviewBuilder::update() {
  if (!stale_.overview || now() < stale_.next_overview_at) return;
  if (height_ == 0) {
    // The scroll bar still needs the whole capture's scale.
    scene_.overview = {viewport_.view()};
    scene_.overview.view.show(viewport_.bounds(*scene_.snapshot), kViewMargin);
    loading_ = nullptr;
    stale_.overview = false;
    stale_.foreground = true;
    return;
  }
  if (loading_ == nullptr) loading_ = scene_.snapshot;
  const Snapshot& snapshot = *loading_;
  Layout layout;
  layout.metrics = scene_.metrics;
  TimeView view = viewport_.view();
  view.show(viewport_.bounds(snapshot), kViewMargin);
  Reader reader = contexts_.make_reader();
  Overview overview = make_overview({reader, snapshot, layout, view, 0, height_, contexts_.budget});
  if (reader.misses() != 0) return;
  scene_.overview = std::move(overview);
  stale_.overview = std::exchange(loading_, nullptr) != scene_.snapshot;
  stale_.next_overview_at = viewport_.is_live() ? now() + kLiveOverviewInterval : 0;
  stale_.foreground = true;
}

}  // namespace kymo::viewer
