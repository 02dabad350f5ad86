#include "client/analysis/zones/busy_range.hpp"

#include <algorithm>

namespace kymo::analysis {

std::optional<Range> busy_range(const Snapshot& snapshot) {
  constexpr Nanos kLeastEmptiness = 100;
  struct Stretch {
    Range range;
    uint64_t zones;
  };
  std::vector<Stretch> tracks;
  for (const auto& track : snapshot.tracks) {
    if (track->zones != 0 && !track->roots.empty())
      tracks.push_back({{track->roots.front().begin, track->roots.back().end}, track->zones});
  }
  std::sort(tracks.begin(), tracks.end(),
            [](const Stretch& left, const Stretch& right) { return left.range.from < right.range.from; });

  const Nanos little = (snapshot.end - snapshot.begin) / kLeastEmptiness;
  std::vector<Stretch> groups;
  for (const Stretch& track : tracks) {
    if (groups.empty() || track.range.from - groups.back().range.to > little) groups.push_back({track.range, 0});
    groups.back().range.to = std::max(groups.back().range.to, track.range.to);
    groups.back().zones += track.zones;
  }
  Nanos covered = 0;
  for (const Stretch& group : groups) covered += group.range.to - group.range.from;
  if (groups.size() < 2 || covered >= little) return std::nullopt;
  const Range busiest = std::max_element(groups.begin(), groups.end(), [](const Stretch& left, const Stretch& right) {
                          return left.zones < right.zones;
                        })->range;
  return busiest.to > busiest.from ? std::optional(busiest) : std::nullopt;
}

}  // namespace kymo::analysis
