// The check for frames that the GPU bounds, and for the GPU zones that have most of its time.
#include <fmt/core.h>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/findings/check.hpp"
#include "client/analysis/gpu/gpu_frame_report.hpp"
#include "client/analysis/units.hpp"

namespace kymo::analysis::checks {
namespace {

constexpr uint64_t kLeastGpuFrames = 20;
constexpr double kLeastBoundShare = 0.5;
constexpr size_t kNamedGpuZones = 3;

void name_gpu_zones(Context& context, ProcessIndex process, Finding& finding) {
  Scope scope = Scope::on_gpu(context.snapshot);
  scope.range = context.range;
  std::erase_if(scope.tracks, [&](TrackIndex each) { return context.track(each).process != process; });
  std::optional<FlatTable> table =
      flat_table(context.reader, context.snapshot, scope, Grouping::name, context.progress_at(1));
  if (!table || table->totals[0] == 0) return;
  keep_top(table->rows, kNamedGpuZones, [](const FlatRow& row) { return row.self; });
  std::string list;
  for (const FlatRow& row : table->rows) {
    list += fmt::format("{}{} has {}", list.empty() ? "" : ", ", in_quotes(context.text(row.name)),
                        percent(to_double(row.self) / to_double(table->totals[0])));
  }
  finding.name = context.text(table->rows[0].name);
  finding.evidence.push_back(fmt::format("Of the GPU's time, {}.", list));
}

/// Returns whether the series has enough frames with a verdict.
bool check_gpu_series(Context& context, SeriesIndex index) {
  const Series& series = *context.snapshot.series[index];
  uint64_t frames = 0;
  uint64_t bound = 0;
  FrameTimes last;
  visit_frame_times(context.reader, context.snapshot, index, context.scope, context.progress_at(0),
                    [&](const FrameTimes& times) {
                      const Bound verdict = bound_of(times);
                      frames += verdict != Bound::unknown ? 1 : 0;
                      if (verdict != Bound::gpu) return;
                      ++bound;
                      last = times;
                    });
  if (frames < kLeastGpuFrames) return false;
  const double share = to_double(bound) / to_double(frames);
  if (share < kLeastBoundShare) return true;
  Finding finding{.kind = FindingKind::gpu, .weight = share};
  finding.title = fmt::format("The GPU bounds {} of {} frames of {}", format_count(bound), format_count(frames),
                              in_quotes(context.text(series.name)));
  name_gpu_zones(context, series.process, finding);
  finding.evidence.push_back(fmt::format("In the last of them, {}.", reason_for_bound(last)));
  finding.places.push_back({.label = "The last such frame", .range = last.frame, .series = index});
  finding.numbers = {{"count", bound}, {"frames", frames}};
  finding.texts = {{"series", context.text(series.name)}};
  context.result.list.push_back(std::move(finding));
  return true;
}

}  // namespace

void check_gpu(Context& context) {
  if (context.scope.function || context.scope.task)
    return context.skip(FindingKind::gpu, "a frame belongs to no zone or task");
  bool has_enough = false;
  for (const SeriesIndex index : frame_series(context.snapshot)) {
    const Series& series = *context.snapshot.series[index];
    if (context.scope.has_process(series.process) && has_gpu_work(context.snapshot, context.dictionary, series))
      has_enough |= check_gpu_series(context, index);
  }
  if (!has_enough)
    context.skip(FindingKind::gpu,
                 fmt::format("fewer than {} frames have GPU zones; record with --gpu", kLeastGpuFrames));
}

}  // namespace kymo::analysis::checks
