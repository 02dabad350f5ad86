#include "client/analysis/trends/gated_calls.hpp"

namespace kymo::analysis {

bool visit_gated_calls(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name, Range range,
                       const OnProgress& on_progress,
                       const std::function<void(TrackIndex, const FoundZone&, Gates&)>& visit) {
  // Without gates, the walk decodes leaves on several cores.
  Scope in_order{.range = range, .call = scope.call, .function = scope.function, .event = scope.event};
  Scope late{.range = {range.from, kEndOfTime}};
  for (const TrackIndex track_index : scope.tracks)
    (has_late_zones(reader.dictionary(), *snapshot.tracks[track_index]) ? late : in_order)
        .tracks.push_back(track_index);

  const Gates::Tracks gate_tracks(snapshot, reader.dictionary(), scope);
  std::optional<Gates> gates;
  TrackIndex gated = kNoTrack;
  const auto take = [&](TrackIndex track_index, const FoundZone& zone, bool) {
    if (!range.overlaps(zone.begin, zone.end)) return;
    if (std::exchange(gated, track_index) != track_index)
      gates.emplace(reader, snapshot, *snapshot.tracks[track_index], scope, gate_tracks);
    visit(track_index, zone, *gates);
  };
  return visit_calls(reader, snapshot, in_order, name, on_progress, take) &&
         visit_calls(reader, snapshot, late, name, part_of(on_progress, 1, 1), take);
}

}  // namespace kymo::analysis
