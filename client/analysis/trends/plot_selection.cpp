#include "client/analysis/trends/plot_selection.hpp"

#include "client/analysis/calls/function_details.hpp"

namespace kymo::analysis {

DetailedPoint with_details(Reader& reader, const Snapshot& snapshot, SeriesIndex frames, const PlotPoint& point) {
  DetailedPoint detailed{point, std::nullopt, point.frame};
  if (!point.is_call()) return detailed;
  if (frames != kNoSeries)
    detailed.frame = count_points(reader, *snapshot.series[frames], {kStartOfTime, point.span.from + 1});
  // A call of length 0 between two zones could belong to either.
  if (point.depth == 0 || point.span.from == point.span.to) return detailed;
  const Nanos middle = point.span.from + (point.span.to - point.span.from) / 2;
  if (const auto caller = zone_near(reader, *snapshot.tracks[point.track], point.depth - 1, middle, 0))
    detailed.caller = reader.dictionary().label(caller->label).name;
  return detailed;
}

std::optional<PlotSelection> select_points(Reader& reader, const Snapshot& snapshot, const PlotSource& source,
                                           const PlotBox& box, SeriesIndex frames, const OnProgress& on_progress) {
  PlotSelection selection;
  std::vector<PlotPoint> greatest;
  const auto add = [&](const PlotPoint& point) {
    if (point.value == PlotPoint::kUnknown || !box.values.contains(point.value)) return;
    if (selection.count++ == 0) selection.span = point.span;
    selection.span = {std::min(selection.span.from, point.span.from), std::max(selection.span.to, point.span.to)};
    add_to(selection.total, point.value);
    keep_greatest(greatest, point, PlotSelection::kMostListed, [](const PlotPoint& each) { return each.value; });
  };
  if (!source.visit_plotted(box.time, on_progress, add)) return std::nullopt;
  for (const PlotPoint& point : greatest) {
    if (on_progress && !on_progress(1)) return std::nullopt;
    selection.greatest.push_back(with_details(reader, snapshot, frames, point));
  }
  return selection;
}

}  // namespace kymo::analysis
