#include "client/viewer/models/reports/frames_model.hpp"

namespace kymo::viewer {
namespace {

/// Returns false if it was cancelled.
bool add_gpu_times(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                   FramesView& view) {
  const SeriesIndex series = view.report.series;
  if (!has_gpu_work(snapshot, reader.dictionary(), *snapshot.series[series])) return true;
  const std::optional<GpuFrameReport> report = gpu_frame_report(reader, snapshot, series, scope, on_progress);
  if (!report) return false;
  const std::vector<Fact> facts = facts_of(*report);
  view.facts.insert(view.facts.begin() + 1, facts.begin(), facts.end());
  view.slowest_times = times_of_each(reader, snapshot, series, view.report.slowest);
  view.verdict = sentence_of(times_of_each(reader, snapshot, series, {&*view.frame, 1})[0]);
  view.verdict += " " + gpu_cause_of(reader, snapshot, series, *view.report.median, *view.frame);
  return true;
}

}  // namespace

void FramesModel::update(QueryTracker& tracker, const ScopeChoice& choice, const Scope& resolved,
                         const Timeline& timeline) {
  const std::vector<SeriesIndex> all = frame_series(*tracker.source.snapshot);
  if (all.empty()) return;
  const auto chosen = chosen_frame(timeline);
  const SeriesIndex series = chosen ? chosen->first : all[0];
  const Nanos time = chosen ? chosen->second : kStartOfTime;
  // One frame has nothing to be compared with.
  const Scope scope{
      .range = choice.kind != ScopeChoice::Kind::frame ? resolved.range : Range(),
      .tracks = resolved.is_gpu ? resolved.tracks : tracks_of(*tracker.source.snapshot, resolved.tracks, 0),
      .state = resolved.state,
      .area = resolved.area,
      .where = resolved.where};
  const auto explain = [=, budget = timeline.budget()](Reader& reader, const Snapshot& snapshot,
                                                       const OnProgress& on_progress) -> std::optional<FramesView> {
    std::optional<FrameReport> report = frame_report(reader, snapshot, series, scope, budget, on_progress);
    if (!report) return std::nullopt;
    FramesView found{std::move(*report), frame_at(reader, *snapshot.series[series], time)};
    if (!found.report.median) return FramesView{found.report};
    if (!found.frame || !found.frame->end) found.frame = found.report.slowest[0];
    found.differences = against_median(reader, snapshot, scope, *found.report.median, *found.frame);
    found.facts = facts_of(found.report);
    if (!add_gpu_times(reader, snapshot, scope, on_progress, found)) return std::nullopt;
    return found;
  };
  if (std::optional<FramesView> found = tracker.ask(query_, {scope, series, {time, timeline.budget()}}, explain)) {
    view = std::move(found);
    Table table = table_of(view->report.slowest, *tracker.source.snapshot);
    add_frame_times(view->slowest_times, table);
    slowest.set(std::move(table));
    differences.set(table_of(view->differences, "Typical", "This frame", false));
  }
}

}  // namespace kymo::viewer
