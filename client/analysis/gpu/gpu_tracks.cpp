#include "client/analysis/gpu/gpu_tracks.hpp"

#include <map>

namespace kymo::analysis {

std::vector<GpuTrackSummary> summarize_gpu_tracks(const Snapshot& snapshot, const Dictionary& dictionary,
                                                  const Scope& scope) {
  std::vector<GpuTrackSummary> tracks;
  std::map<const Track*, size_t> positions;
  for (const auto& row : snapshot.tracks) {
    if (!row->traits().is_gpu || !scope.has_process(row->process)) continue;
    const Track& first = first_row_of(snapshot, *row);
    const auto [position, is_new] = positions.try_emplace(&first, tracks.size());
    if (is_new) tracks.push_back({first.name, dictionary.text(first.unit), 0, clock_error_of(first)});
    tracks[position->second].zones += row->zones;
  }
  return tracks;
}

}  // namespace kymo::analysis
