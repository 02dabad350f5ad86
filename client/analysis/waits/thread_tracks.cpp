#include "client/analysis/waits/thread_tracks.hpp"

namespace kymo::analysis {

ThreadTracks ThreadFinder::find(TrackIndex track_index, Nanos time) {
  const auto at = [&](TrackIndex each) -> const Track& { return *snapshot_.tracks[each]; };
  if (at(track_index).subject != kNoTrack) track_index = at(track_index).subject;
  if (at(track_index).kind == TrackKind::task_states && at(track_index).parent != kNoTrack)
    track_index = at(track_index).parent;
  const Track& given = at(track_index);
  if (!given.traits().is_thread) return {.own = track_index, .shown = track_index};

  const auto identity = [](const Track& track) { return Identity(track.process, track.system_id, track.schedule); };
  if (threads_.empty()) {
    for (const TrackIndex each : snapshot_.tracks.indices()) {
      if (at(each).traits().is_thread) threads_[identity(at(each))].push_back(each);
    }
  }
  ThreadTracks thread;
  for (const TrackIndex each : threads_.at(identity(given))) {
    const Track& track = at(each);
    if (track.kind == TrackKind::schedule) {
      thread.schedules.push_back(each);
    } else if (track.kind == TrackKind::samples) {
      // Samples of a clock have a unit, and those of other events have none.
      if (thread.samples == kNoTrack || (at(thread.samples).unit == 0 && track.unit != 0)) thread.samples = each;
    } else if (!track.is_of_handlers && track.parent == kNoTrack && (thread.own == kNoTrack || track.start <= time)) {
      thread.own = each;
    }
  }
  if (given.kind == TrackKind::zones) thread.own = track_index;
  if (given.kind == TrackKind::samples) thread.samples = track_index;
  thread.shown = track_index;
  for (const TrackIndex each : {given.schedule, thread.samples, thread.own}) {
    if (each != kNoTrack && at(each).depth != 0) thread.shown = each;
  }
  return thread;
}

}  // namespace kymo::analysis
