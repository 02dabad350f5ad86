#include "client/viewer/timeline/parts/foreground_builder.hpp"

#include <cmath>

#include "client/analysis/units.hpp"
#include "client/viewer/timeline/describe/machine_description.hpp"
#include "client/viewer/timeline/focus.hpp"

namespace kymo::viewer {

void ForegroundBuilder::show_path(std::vector<PathStep> path) {
  stale_.foreground |= !path.empty() || !path_.empty();
  path_ = std::move(path);
}

void ForegroundBuilder::update() {
  if (stale_.foreground || marks_.now() != shown_marks_) rebuild_overlays();
  if (stale_.readout) rebuild_readout();
}

void ForegroundBuilder::rebuild_overlays() {
  // Each has a reader of its own, so that a cache miss in one does not hold back the others.
  Reader selecting = contexts_.make_reader();
  Reader pointing = contexts_.make_reader();
  Reader marking = contexts_.make_reader();
  update_focus(contexts_.make(selecting), selector_.selection(), Detail::full, scene_.selected);
  const ViewContext hover_context = contexts_.make(pointing);
  const std::optional<Cursor::Pointer> pointer = cursor_.pointer();
  update_focus(hover_context, pointer ? pick(hover_context, pointer->x, pointer->y) : std::nullopt, Detail::brief,
               scene_.hovered);
  const ViewContext view_context = contexts_.make(marking);
  shown_marks_ = marks_.now();
  scene_.overlay = make_overlay(view_context, shown_marks_);
  scene_.arrows = make_arrows(view_context, selector_.selection(), path_);
  const double reach = view_context.layout.metrics.padding / 2.0;
  if (const CausalLink* link = pointer ? crossing_at(scene_.arrows, pointer->x, pointer->y, reach) : nullptr)
    scene_.hovered = Focus{describe_crossing(*scene_.snapshot, *link)};
  if (selector_.selection() && scene_.selected && scene_.selected->box)
    scene_.arrows.switches = switches_in(view_context, *selector_.selection(), *scene_.selected->box);
  stale_.foreground = selecting.misses() + pointing.misses() + marking.misses() != 0;

  const TimeView& view = view_context.view;
  const TimeView& whole = scene_.overview.view;
  scene_.overview_overlay = make_overlay({marking, *scene_.snapshot, view_context.layout, whole}, shown_marks_);
  scene_.view_left = std::clamp<double>(whole.x_of(view.range().from), 0, whole.width());
  scene_.view_right = std::clamp<double>(whole.x_of(view.range().to), 0, whole.width());

  const std::optional<Nanos> caret = cursor_.caret();
  scene_.caret_x = caret ? view.column_of(*caret) : std::nullopt;
  const Nanos since = caret.value_or(0) - scene_.snapshot->begin;
  scene_.caret_label = caret ? format_moment(since, std::min(static_cast<Nanos>(view.scale()), since / 10)) : "";
  scene_.bin = view_context.bin;
  scene_.span_label = format_time(std::llround(view.scale() * view.width()));
}

void ForegroundBuilder::rebuild_readout() {
  Reader reader = contexts_.make_reader();
  const ViewContext view_context = contexts_.make(reader);
  const std::optional<Nanos> caret = cursor_.caret();
  // Without a caret, counters show their last values in view.
  const Nanos time = caret.value_or(std::min(view_context.view.range().to, scene_.snapshot->end));
  std::vector<TrackReadout> readouts = read_tracks(view_context, time, !caret, scene_.readouts_are_partial);
  std::shared_ptr<const FrameImage> image = caret ? image_at(reader, *scene_.snapshot, *caret) : nullptr;
  stale_.readout = reader.misses() != 0;
  if (stale_.readout) return;
  scene_.readouts = std::move(readouts);
  scene_.caret_image = std::move(image);
}

}  // namespace kymo::viewer
