#include "client/capture/model/task_tracks.hpp"

namespace kymo::capture {
namespace {

const TaskTracks& task_tracks_of(const Snapshot& snapshot) {
  return snapshot.task_tracks.get([&] {
    TaskTracks found;
    for (const TrackIndex track_index : snapshot.tracks.indices()) {
      const Track& track = *snapshot.tracks[track_index];
      if (track.kind == TrackKind::carrier && track.subject != kNoTrack)
        found.carriers.emplace(track.subject, track_index);
      if (track.kind != TrackKind::task) continue;
      found.rows_by_id.emplace(std::pair(track.stream, track.id), track_index);
      found.rows[{track.stream, track.name}].push_back(track_index);
    }
    return found;
  });
}

}  // namespace

TrackIndex carrier_of(const Snapshot& snapshot, TrackIndex thread) {
  const auto& carriers = task_tracks_of(snapshot).carriers;
  const auto found = carriers.find(thread);
  return found != carriers.end() ? found->second : kNoTrack;
}

TrackIndex task_row_numbered(const Snapshot& snapshot, uint32_t stream, int64_t number) {
  if (number < 0 || number > number_of_task_row(UINT32_MAX)) return kNoTrack;
  const auto& rows = task_tracks_of(snapshot).rows_by_id;
  const auto found = rows.find({stream, static_cast<uint32_t>(number + kFirstTrackId)});
  return found != rows.end() ? found->second : kNoTrack;
}

std::span<const TrackIndex> task_rows_named(const Snapshot& snapshot, uint32_t stream, std::string_view name) {
  const auto& rows = task_tracks_of(snapshot).rows;
  const auto found = rows.find({stream, name});
  return found != rows.end() ? found->second : std::span<const TrackIndex>();
}

}  // namespace kymo::capture
