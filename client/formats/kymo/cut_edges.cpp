#include "client/formats/kymo/cut_edges.hpp"

#include "client/analysis/zones/point_lookup.hpp"
#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::formats {

CutEdges::CutEdges(Reader& reader, const Snapshot& snapshot, const std::vector<bool>& kept, Range range)
    : context_(range) {
  if (range == Range{}) return;
  for (const auto& series : snapshot.series) add_points(reader, *series, range);
  for (TrackIndex track_index{0}; track_index < kept.size(); ++track_index) {
    const Track& track = *snapshot.tracks[track_index];
    if (kept[track_index] && (track.traits().has_listed_zones || track.kind == TrackKind::task_states))
      add_zones(reader, track, range);
  }
}

void CutEdges::add_points(Reader& reader, const Series& series, Range range) {
  const bool is_frame = series.kind == SeriesKind::frames;
  const auto add = [&](const std::optional<Point>& point) {
    if (point) points_.emplace(point->track, point->time, is_frame);
  };
  if (series.kind == SeriesKind::counter || series.kind == SeriesKind::chart || series.kind == SeriesKind::load)
    add(point_at(reader, series, range.from - 1));
  if (!is_frame) return;
  // A boundary has the length of the frame that it ends.
  const std::optional<Point> first = point_after(reader, series, range.from - 1);
  if (first && first->number != kUnknownLength) add(point_at(reader, series, range.from - 1));
  const std::optional<Point> last = point_after(reader, series, range.to - 1);
  if (last && last->number != kUnknownLength) add(last);
}

void CutEdges::add_zones(Reader& reader, const Track& track, Range range) {
  // A zone around all of main must not make the cut as large as the original.
  constexpr Nanos kFarthest = 10 * kSecond;
  constexpr uint32_t kMostZones = 1024;
  for (const Nanos edge : {range.from, range.to - 1}) {
    for (const FoundZone& zone : stack_at(reader, track, edge, kMostZones).zones) {
      if (zone.unfinished || zone.begin + kFarthest < range.from || zone.end - kFarthest > range.to) continue;
      context_ = {std::min(context_.from, zone.begin), std::max(context_.to, zone.end)};
    }
  }
}

}  // namespace kymo::formats
