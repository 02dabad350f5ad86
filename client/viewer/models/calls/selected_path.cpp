#include "client/viewer/models/calls/selected_path.hpp"

#include "client/analysis/calls/reshaper.hpp"

namespace kymo::viewer {

bool SelectedPath::update(QueryTracker& tracker, const Timeline& timeline, const Scope& scope) {
  const std::optional<TimelineItem>& selection = timeline.selection();
  const Track* track =
      selection && selection->zone ? tracker.source.snapshot->tracks[selection->track.track_index()].get() : nullptr;
  if (track == nullptr || !track->traits().has_call_stacks || track->event != scope.event ||
      track->traits().is_gpu != scope.is_gpu) {
    query_.forget();
    return std::exchange(found_, {}) != Found();
  }
  // The scope's range and threads do not change a path, so panning the timeline does not ask again.
  const Scope shape{.call = scope.call, .function = scope.function, .reshaping = scope.reshaping};
  const TrackIndex track_index = selection->track.track_index();
  const FoundZone zone = *selection->zone;
  const auto find = [shape, track_index, zone](Reader& reader, const Snapshot& snapshot, const OnProgress&) {
    return std::optional(
        Found{track_index, zone.begin, path_of_zone(reader, *snapshot.tracks[track_index], zone, shape)});
  };
  const std::optional<Found> found =
      tracker.ask(query_, {shape, track_index, {zone.begin, zone.depth, zone.label}}, find);
  return found && std::exchange(found_, *found) != *found;
}

}  // namespace kymo::viewer
