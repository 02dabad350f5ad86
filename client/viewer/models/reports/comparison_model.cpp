#include "client/viewer/models/reports/comparison_model.hpp"

#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

/// The baseline, with the same kind of data as the present scope.
Run alike(Run before, const Run& after) {
  const auto translate = [&](NameId name) {
    return before.capture->dictionary.add_name(after.capture->dictionary.text(name));
  };
  const NameId event = after.scope.event != 0 ? translate(after.scope.event) : 0;
  if (after.scope.is_gpu && !before.scope.is_gpu) {
    const Range range = before.scope.extent();
    before.scope = Scope::on_gpu(*before.snapshot);
    before.scope.range = range;
  } else if (event != before.scope.event || before.scope.is_gpu != after.scope.is_gpu) {
    const std::vector<TrackIndex> threads = before.capture == after.capture && !before.scope.is_gpu
                                                ? before.scope.tracks
                                                : distinct_threads(*before.snapshot);
    before.scope = {
        .range = before.scope.extent(), .tracks = tracks_of(*before.snapshot, threads, event), .event = event};
  }
  if (before.capture == after.capture) return before;
  before.scope.where = after.scope.where;
  if (after.scope.state) before.scope.state = translate(*after.scope.state);
  if (const std::optional<StateValue>& area = after.scope.area)
    before.scope.area = {translate(area->variable), translate(area->value)};
  if (after.scope.task)
    narrow_to_task(*before.snapshot, before.capture->dictionary, translate(*after.scope.task), before.scope);
  return before;
}

}  // namespace

void ComparisonModel::set_baseline(std::shared_ptr<Capture> other, const std::string& title) {
  const std::shared_ptr<const Snapshot> snapshot = other->snapshot();
  baseline_ = {std::move(other), snapshot, Scope::everything(*snapshot)};
  baseline_title_ = printable(title);
  ++baselines_;
}

void ComparisonModel::set_baseline(std::shared_ptr<Capture> capture, std::shared_ptr<const Snapshot> snapshot,
                                   const ResolvedScope& scope) {
  if (scope.unavailable_reason.empty()) {
    baseline_ = {std::move(capture), std::move(snapshot), scope.scope};
    baseline_->scope.idle_label = kNoLabel;
    baseline_title_ = scope.title;
  }
  ++baselines_;
}

void ComparisonModel::update(QueryTracker& tracker, const Scope& scope, Per per, bool is_bottom_up) {
  if (!baseline_) return;
  // A thread may be idle on only one side, so none is folded.
  Run present{tracker.source.capture, tracker.source.snapshot, scope};
  present.scope.idle_label = kNoLabel;
  const auto work = [baseline = *baseline_, after = std::move(present), how = per, is_inverted = is_bottom_up](
                        Reader&, const Snapshot&, const OnProgress& on_progress) {
    const Run before = alike(baseline, after);
    Result<Comparison> rows = compare(before, after, how, part_of(on_progress, 0, 0.5));
    Result<TreeDifference> trees =
        rows.ok() ? compare_trees(before, after, how, is_inverted, part_of(on_progress, 0.5, 1)) : rows.error();
    if (!trees.ok()) return CompareView{printable(trees.error().message), {}, {{}, {{0, 0}}}};
    return CompareView{
        {}, table_of(*rows, "Baseline", "Now", true), std::move(*trees), caution_about(before, after, how)};
  };
  if (std::optional<CompareView> found =
          tracker.ask(query_, {scope, 0, {baselines_, static_cast<int>(per), is_bottom_up ? 1 : 0}}, work)) {
    view = std::move(found);
    differences.set(std::move(view->table));
    flame.set(view->trees.tree, tracker.source.capture->dictionary, &view->trees.values);
  }
}

}  // namespace kymo::viewer
