#include "client/viewer/models/plots/plot_model.hpp"

#include <cmath>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/waits/queue_time.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/models/plots/plot_text.hpp"

namespace kymo::viewer {

Slicing PlotModel::Inputs::slicing_for(Range time) const {
  return {frames, frames == kNoSeries ? interval_for(time) : 0};
}

PlotSubject PlotModel::Inputs::subject_for(Range time) const {
  return {name.value_or(0), prefers_spans, shows_sums ? std::optional(slicing_for(time)) : std::nullopt};
}

void PlotModel::update(QueryTracker& tracker, const ScopeChoice& choice, const Scope& resolved,
                       std::optional<NameId> function, const Timeline& timeline) {
  const Snapshot& snapshot = *tracker.source.snapshot;
  follow_subject(function, timeline, tracker.source.capture->dictionary);
  if (const auto chosen = chosen_frame(timeline); chosen && timeline.selection() && !timeline.selection()->zone) {
    frames_ = chosen->first;
  } else if (const std::vector<SeriesIndex> all = frame_series(snapshot); frames_ == kNoSeries && !all.empty()) {
    frames_ = all[0];
  }
  follow_scope(choice, resolved, snapshot);
  follow_inputs(choice);
  if (!name_) return update_stacks(tracker);
  update_grid(tracker);
  update_points(tracker);
  update_track(tracker, choice, timeline);
}

void PlotModel::follow_subject(std::optional<NameId> function, const Timeline& timeline, const Dictionary& dictionary) {
  if (std::exchange(function_, function) != function) selected_name_.reset();
  const std::optional<FoundZone> zone = timeline.selection() ? timeline.selection()->zone : std::nullopt;
  if (std::exchange(selected_zone_, zone) != zone && zone) {
    const Track& track = *timeline.scene().snapshot->tracks[timeline.selection()->track.track_index()];
    if (track.traits().has_call_stacks) {
      selected_name_.reset();
    } else if (track.traits().has_listed_zones) {
      selected_name_ = dictionary.label(zone->label).name;
      has_selected_span_ = track.kind == TrackKind::spans;
    }
  }
  name_ = selected_name_ ? selected_name_ : function;
}

void PlotModel::follow_scope(const ScopeChoice& choice, const Scope& resolved, const Snapshot& snapshot) {
  Scope scope = resolved;
  // One frame is no course of time, so a chart of frames then has them all.
  if (choice.kind == ScopeChoice::Kind::frame && (!name_ || options.shows_sums)) scope.range = window_of(snapshot);
  if (selected_name_ && scope.event != 0) {
    scope = scope_for_slices(scope);
    scope.tracks = choice.tracks ? tracks_of(snapshot, scope.tracks, 0) : Scope::everything(snapshot).tracks;
    scope.event = 0;
    scope.function.reset();
  }
  if (scope.extent() != scope_.extent()) options.zoom = {};
  if (scope.extent() != scope_.extent() || scope.event != scope_.event) select(std::nullopt);
  if (scope.event != scope_.event || scope.state != scope_.state) options.zoom.values.reset();
  scope_ = std::move(scope);
  whole_time_ = plotted_range(snapshot, scope_);
}

void PlotModel::follow_inputs(const ScopeChoice& choice) {
  // In pixels, before the monitor's scale.
  constexpr float kCellWidth = 3;
  constexpr float kCellHeight = 2.5F;
  constexpr float kLegendRow = 18;
  if (name_ != inputs_.name || options.shows_sums != inputs_.shows_sums) {
    options.zoom.values.reset();
    options.is_log.reset();
    select(std::nullopt);
    grid_.reset();
    grid_query_.forget();
    stacks_query_.forget();
    pointed_.reset();
  }
  Inputs inputs{name_, selected_name_ && has_selected_span_, options.shows_sums, frames_, options.zoom};
  if (name_) {
    inputs.is_log = options.is_log;
    inputs.columns = static_cast<uint32_t>(width_ / kCellWidth) + 1;
    inputs.rows = static_cast<uint32_t>(height_ / kCellHeight) + 1;
  } else {
    inputs.zoom.values.reset();
    inputs.prefers_frame_thread = !choice.tracks && !options.stacks_all_threads;
    inputs.columns = static_cast<uint32_t>(width_ * scale_) + 1;
    inputs.rows = static_cast<uint32_t>(std::clamp(height_ / kLegendRow - 1, 4.0F, 8.0F));
  }
  if (std::exchange(inputs_, inputs) != inputs) ++inputs_version_;
}

void PlotModel::update_stacks(QueryTracker& tracker) {
  const auto work = [scope = scope_, inputs = inputs_](Reader& reader, const Snapshot& snapshot,
                                                       const OnProgress& on_progress) {
    const Range time = inputs.zoom.time_within(plotted_range(snapshot, scope));
    return frame_stacks(reader, snapshot, scope,
                        {time, inputs.slicing_for(time), inputs.columns, inputs.rows, inputs.prefers_frame_thread},
                        on_progress);
  };
  if (std::optional<FrameStacks> found = tracker.ask(stacks_query_, {scope_, inputs_version_}, work))
    stacks_ = std::move(found);
}

void PlotModel::update_grid(QueryTracker& tracker) {
  const auto work = [scope = scope_, inputs = inputs_](Reader& reader, const Snapshot& snapshot,
                                                       const OnProgress& on_progress) {
    const Range time = inputs.zoom.time_within(plotted_range(snapshot, scope));
    return plot_grid(PlotSource(reader, snapshot, scope, inputs.subject_for(time)),
                     {time, inputs.zoom.values, inputs.is_log, inputs.columns, inputs.rows}, on_progress);
  };
  if (std::optional<PlotGrid> found = tracker.ask(grid_query_, {scope_, inputs_version_}, work))
    grid_ = std::move(found);
}

void PlotModel::update_points(QueryTracker& tracker) {
  if (box_ && grid_) {
    const auto work = [scope = scope_, subject = box_subject_, box = *box_, frames = frames_](
                          Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
      return select_points(reader, snapshot, PlotSource(reader, snapshot, scope, subject), box, frames, on_progress);
    };
    if (std::optional<PlotSelection> found = tracker.ask(selection_query_, {scope_, box_version_}, work)) {
      selection_ = std::move(found);
      selected_points.set(
          table_of_points(*selection_, grid_->unit, *tracker.source.snapshot, tracker.source.capture->dictionary));
    }
  }
  if (!pointed_) return;
  const auto look_up = [point = pointed_->point, frames = frames_](Reader& reader, const Snapshot& snapshot,
                                                                   const OnProgress&) {
    return std::optional(with_details(reader, snapshot, frames, point));
  };
  const std::optional<DetailedPoint> found = tracker.ask(pointed_query_, {{}, pointed_version_}, look_up);
  if (found && found->point == pointed_->point) pointed_ = found;
}

void PlotModel::update_track(QueryTracker& tracker, const ScopeChoice& choice, const Timeline& timeline) {
  const PlotDefinition track =
      definition_of_plot(inputs_.subject_for(options.zoom.time_within(whole_time_)), scope_.event, choice,
                         *tracker.source.snapshot, tracker.source.capture->dictionary);
  const std::string& inspectors = timeline.marks().now().inspectors;
  if (track == track_ && inspectors == searched_inspectors_) return;
  track_ = track;
  searched_inspectors_ = inspectors;
  track_title_ = find_plot_track(inspectors, track);
  track_error_.clear();
  tracker.has_changed = true;
}

void PlotModel::resize(float width, float height, float scale) {
  // A progress bar may take a line from the chart. If that restarted the query, the query would never end.
  constexpr float kLine = 40;
  width = std::max(width / scale, 1.0F);
  height = std::max(height / scale, 1.0F);
  if (scale == scale_ && std::abs(width - width_) < 0.08F * width_ && std::abs(height - height_) < kLine) return;
  width_ = width;
  height_ = height;
  scale_ = scale;
}

bool PlotModel::shows_band(const StackBand& band) const {
  // The idle time of a pool would flatten all else.
  return band.total != 0 &&
         (band.kind != StackBand::Kind::outside || options.stacks_outside.value_or(stacks_ && stacks_->threads <= 2));
}

ValueAxis PlotModel::stack_axis() const {
  constexpr double kHeadroom = 1.04;
  if (options.zoom.values) return {0, static_cast<double>(std::max<int64_t>(options.zoom.values->most, 1))};
  double tallest = 1;
  for (size_t index = 0; stacks_ && index < stacks_->columns.size(); ++index) {
    double height = 0;
    for (size_t band = 0; band < stacks_->bands.size(); ++band)
      height += shows_band(stacks_->bands[band]) ? static_cast<double>(stacks_->columns[index].values[band]) : 0;
    tallest = std::max(tallest, height);
  }
  return {0, kHeadroom * tallest};
}

void PlotModel::select(std::optional<PlotBox> box) {
  box_ = grid_ ? box : std::nullopt;
  if (box_) box_subject_ = grid_->subject;
  ++box_version_;
  selection_.reset();
  selection_query_.forget();
}

DetailedPoint PlotModel::point_at(const PlotPoint& point) {
  if (!pointed_ || pointed_->point != point) {
    pointed_ = {point, std::nullopt, point.frame};
    ++pointed_version_;
  }
  return *pointed_;
}

void PlotModel::go_to(const PlotPoint& point, Timeline& timeline) const {
  if (!point.is_call()) return go_to(TimeSlice{point.span, point.frame}, timeline);
  timeline.selector().select(TimelineItem{{DisplayKind::zones, point.track}, point.zone()}, Reveal::zoom);
}

void PlotModel::go_to(const TimeSlice& slice, Timeline& timeline) const {
  if (slice.frame == 0) return timeline.show(slice.span, kViewMargin);
  timeline.selector().select(TimelineItem{{DisplayKind::frames, frames_}, std::nullopt, frames_, slice.span.from},
                             Reveal::zoom);
}

void PlotModel::flip_track(Timeline& timeline) {
  if (track_title_) return remove_plot_track(timeline, *track_title_);
  if (!track_) return;
  if (const Status status = add_plot_track(timeline, *track_); !status.ok())
    track_error_ = "The inspectors cannot take it: " + printable(status.error().message);
}

const std::vector<NameId>& PlotModel::matching_names(const FlatTable& functions, const Dictionary& dictionary,
                                                     bool refreshes) {
  if (!refreshes) return matching_names_;
  matching_names_.clear();
  Result<Pattern> pattern = Pattern::part(search);
  for (const FlatRow& row : functions.rows) {
    if (pattern.ok() && pattern->matches(dictionary.text(row.name)) && !is_queue_name(dictionary, row.name))
      matching_names_.push_back(row.name);
  }
  return matching_names_;
}

}  // namespace kymo::viewer
