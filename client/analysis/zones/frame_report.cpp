#include "client/analysis/zones/frame_report.hpp"

#include <map>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/calls/function_details.hpp"
#include "client/analysis/cut_window.hpp"
#include "client/analysis/gate.hpp"
#include "client/analysis/waits/queue_time.hpp"

namespace kymo::analysis {

bool visit_frames(Reader& reader, const Snapshot& snapshot, SeriesIndex series_index, const Scope& scope,
                  const OnProgress& on_progress, const std::function<void(Nanos begin, Nanos end)>& visit) {
  const Series& series = *snapshot.series[series_index];
  const Range range = scope.range;
  const Scope timed = scope.without_threads();
  Gates gates(reader, snapshot, Gates::track_for(series.process), timed, {snapshot, reader.dictionary(), timed});
  const std::optional<Point> last = point_after(reader, series, range.to - 1);
  const auto all = static_cast<double>(series.total.count);
  double seen = 0;
  return visit_points(reader, series, {range.from, last ? last->time + 1 : range.to},
                      [&](std::span<const Point> points) {
                        for (const Point& point : points) {
                          if (point.number >= 0 && range.overlaps(point.time - point.number, point.time) &&
                              gates.counts(point.time - point.number, point.time, range))
                            visit(point.time - point.number, point.time);
                        }
                        return !on_progress || on_progress((seen += static_cast<double>(points.size())) / all);
                      });
}

std::optional<FrameReport> frame_report(Reader& reader, const Snapshot& snapshot, SeriesIndex series,
                                        const Scope& scope, Nanos budget, const OnProgress& on_progress) {
  const Series& frames = *snapshot.series[series];
  FrameReport report{.series = series,
                     .limit = budget != 0 ? budget : static_cast<Nanos>(slow_frame_length(frames, 0))};
  std::optional<Distribution> lengths = distribution_of([&](int, const std::function<void(Nanos)>& take) {
    return visit_frames(reader, snapshot, series, scope, part_of(on_progress, 0, 0.5),
                        [&](Nanos begin, Nanos end) { take(end - begin); });
  });
  if (!lengths) return std::nullopt;
  report.lengths = std::move(*lengths);
  const auto note = [&](Nanos begin, Nanos end) {
    const Frame frame{0, begin, end};
    report.over_budget += end - begin > report.limit ? 1 : 0;
    if (!report.median && end - begin == report.lengths.percentiles[0]) report.median = frame;
    keep_greatest(report.slowest, frame, FrameReport::kSlowest,
                  [](const Frame& each) { return *each.end - each.begin; });
  };
  if (!visit_frames(reader, snapshot, series, scope, part_of(on_progress, 0.5, 1), note)) return std::nullopt;
  const auto number = [&](Frame& frame) {
    frame.number = count_points(reader, frames, {kStartOfTime, frame.begin + 1});
  };
  std::for_each(report.slowest.begin(), report.slowest.end(), number);
  if (report.median) number(*report.median);
  return report;
}

std::vector<SeriesIndex> frame_series(const Snapshot& snapshot) {
  std::vector<SeriesIndex> series_indices;
  for (const SeriesIndex series_index : snapshot.series.indices()) {
    if (snapshot.series[series_index]->kind == SeriesKind::frames) series_indices.push_back(series_index);
  }
  return series_indices;
}

std::optional<Frame> frame_numbered(Reader& reader, const Series& series, uint64_t number) {
  if (number == 0 || number > series.total.count) return std::nullopt;
  Nanos least = series.total.first_time;
  for (Nanos most = series.total.last_time; least < most;) {
    const Nanos middle = least + (most - least) / 2;
    const bool is_enough = count_points(reader, series, {kStartOfTime, middle + 1}) >= number;
    (is_enough ? most : least) = is_enough ? middle : middle + 1;
  }
  return frame_at(reader, series, least);
}

std::vector<Difference> against_median(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                       const Frame& median, const Frame& frame) {
  const Range window = window_of(snapshot);
  std::map<NameId, Difference> by_name;
  for (const bool is_new : {false, true}) {
    const Frame& each = is_new ? frame : median;
    // A cut knows the length of a frame at its edge, but not all that happened in it.
    if (each.begin < window.from || *each.end > window.to) return {};
    const Scope part{.range = {each.begin, *each.end}, .tracks = scope.tracks, .state = scope.state};
    const FlatTable flat = *flat_table(reader, snapshot, part, Grouping::name);
    for (const FlatRow& row : flat.rows) {
      if (is_queue_name(reader.dictionary(), row.name)) continue;
      Difference& difference = by_name[row.name];
      difference.name = reader.dictionary().text(row.name);
      difference.id = row.name;
      (is_new ? difference.after : difference.before) =
          Measure{row.count(), static_cast<double>(row.self), 0, row.unknown != 0};
    }
  }
  std::vector<Difference> rows;
  rows.reserve(by_name.size());
  for (auto& [name, difference] : by_name) rows.push_back(std::move(difference));
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Difference& left, const Difference& right) { return left.change() > right.change(); });
  return rows;
}

}  // namespace kymo::analysis
