#include "client/analysis/zones/zone_stack.hpp"

#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/sample_frames.hpp"

namespace kymo::analysis {

std::vector<std::string> call_stack_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index,
                                       const FoundZone& zone) {
  constexpr size_t kMostMessages = 256;
  const Track& track = *snapshot.tracks[track_index];
  for (const auto& series : snapshot.series) {
    if (series->kind != SeriesKind::messages || series->signal != Signal::none || series->stream != track.stream)
      continue;
    for (const Point& point : points_in(reader, *series, {zone.begin, zone.end}, kMostMessages)) {
      if (point.track != track_index || !point.text.starts_with(kStackHeading) ||
          stack_at(reader, track, point.time, 1).depth != zone.depth + 1)
        continue;
      std::vector<std::string> frames;
      for (std::string_view rest = std::string_view(point.text).substr(kStackHeading.size()); !rest.empty();) {
        frames.emplace_back(rest.substr(0, rest.find(kFrameSeparator)));
        rest.remove_prefix(std::min(frames.back().size() + kFrameSeparator.size(), rest.size()));
      }
      return frames;
    }
  }
  return {};
}

}  // namespace kymo::analysis
