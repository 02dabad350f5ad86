#include "client/analysis/trends/time_slices.hpp"

#include <set>

#include "client/analysis/cut_window.hpp"

namespace kymo::analysis {
namespace {

using VisitSlices = std::function<bool(std::span<const TimeSlice>)>;

constexpr size_t kSlicesInBatch = size_t{1} << 16U;

bool visit_frame_slices(Reader& reader, const Series& series, Range range, Range window, const VisitSlices& visit) {
  std::vector<TimeSlice> batch;
  // A boundary holds the length of the frame that it ends, and that frame's number is that of the earlier boundaries.
  uint64_t earlier = count_points(reader, series, {kStartOfTime, range.from});
  const auto add = [&](std::span<const Point> points) {
    for (const Point& point : points) {
      const TimeSlice slice{{point.time - point.number, point.time}, earlier++};
      if (point.number >= 0 && range.overlaps(slice.span.from, slice.span.to) && slice.span.from >= window.from &&
          slice.span.to <= window.to)
        batch.push_back(slice);
    }
    return batch.size() < kSlicesInBatch || visit(std::exchange(batch, {}));
  };
  const std::optional<Point> last = point_after(reader, series, range.to - 1);
  return visit_points(reader, series, {range.from, last ? last->time + 1 : range.to}, add) &&
         (batch.empty() || visit(batch));
}

bool visit_interval_slices(Nanos interval, Range range, Range capture, const VisitSlices& visit) {
  std::vector<TimeSlice> batch;
  range = clipped(range, capture);
  if (range.from == range.to) return true;
  for (Nanos from = range.from - (range.from - capture.from) % interval; from < range.to;) {
    const Nanos to = from + std::min(interval, capture.to - from);
    batch.push_back({{std::exchange(from, to), to}});
    if (batch.size() == kSlicesInBatch && !visit(std::exchange(batch, {}))) return false;
  }
  return batch.empty() || visit(batch);
}

}  // namespace

int64_t round_step(double least) {
  constexpr int64_t kGreatestPower = 100'000'000'000'000'000;
  for (int64_t power = 1;; power *= 10) {
    for (const int64_t factor : {1, 2, 5}) {
      if (static_cast<double>(factor * power) >= least) return factor * power;
    }
    if (power == kGreatestPower) return 10 * power;
  }
}

Nanos interval_for(Range range) {
  constexpr double kMostIntervals = 250;
  return round_step(static_cast<double>(range.to - range.from) / kMostIntervals);
}

bool visit_slices(Reader& reader, const Snapshot& snapshot, Slicing slicing, Range range, const VisitSlices& visit) {
  const Range window = window_of(snapshot);
  if (slicing.frames != kNoSeries)
    return visit_frame_slices(reader, *snapshot.series[slicing.frames], range, window, visit);
  return visit_interval_slices(slicing.interval, range, clipped({snapshot.begin, snapshot.end}, window), visit);
}

std::vector<SeriesIndex> gap_series_of(const Snapshot& snapshot, const std::vector<TrackIndex>& tracks) {
  const std::set<TrackIndex> own(tracks.begin(), tracks.end());
  std::set<ProcessIndex> processes;
  for (const TrackIndex track_index : tracks) {
    if (const Track& track = *snapshot.tracks[track_index]; !track.traits().is_thread) processes.insert(track.process);
  }
  std::vector<SeriesIndex> found;
  for (const SeriesIndex series_index : snapshot.series.indices()) {
    const Series& series = *snapshot.series[series_index];
    if (series.kind != SeriesKind::gaps) continue;
    const Track& track = *snapshot.tracks[series.track];
    if (own.contains(series.track) || (track.kind == TrackKind::zones && processes.contains(track.process)))
      found.push_back(series_index);
  }
  return found;
}

void visit_gaps(Reader& reader, const Series& gaps, Range range, const std::function<void(Range)>& visit) {
  const std::optional<Point> before = point_at(reader, gaps, range.from);
  visit_points(reader, gaps, {before ? before->time : range.from, range.to}, [&](std::span<const Point> points) {
    for (const Point& gap : points) {
      if (const Range part = clipped({gap.time, gap.time + gap.number}, range); part.from != part.to) visit(part);
    }
    return true;
  });
}

}  // namespace kymo::analysis
