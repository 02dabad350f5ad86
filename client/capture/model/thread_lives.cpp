#include "client/capture/model/thread_lives.hpp"

namespace kymo::capture {
namespace {

/// What the tracks of one thread tell of its life.
struct LifeSigns {
  Nanos first = kEndOfTime;
  Nanos last = kStartOfTime;
  Nanos recorded_until = kStartOfTime;
  bool has_ended = false;
  TrackIndex accounted_samples = kNoTrack;

  void add(const Snapshot& snapshot, TrackIndex track_index) {
    const Track& track = *snapshot.tracks[track_index];
    if (!track.roots.empty()) {
      first = std::min(first, track.roots.front().begin);
      last = std::max(last, track.roots.back().end);
    }
    if (!track.traits().is_thread) return;
    first = std::min(first, track.first_seen);
    const Nanos process_end = track.process != kNoProcess ? snapshot.processes[track.process].end : kEndOfTime;
    recorded_until = std::max(recorded_until, std::min(snapshot.streams[track.stream].end, process_end));
    if (track.end != kEndOfTime) last = std::max(last, track.end);
    has_ended |= track.end != kEndOfTime && !track.is_of_handlers;
    if (track.is_accounted && accounted_samples == kNoTrack) accounted_samples = track_index;
  }

  [[nodiscard]] ThreadLife life(const Snapshot& snapshot, const Origin& origin) const {
    // A cut capture has schedules beyond its window, for the zones that cross an edge.
    const Nanos earliest = origin.window_from != kStartOfTime ? origin.context_from : snapshot.begin;
    const Nanos begin = std::clamp(std::max(first, earliest), kEarliestTime, kLatestTime);
    const Nanos end = std::min(has_ended ? last : std::max(last, recorded_until), origin.context_to);
    return {begin, std::max(begin, end), accounted_samples};
  }
};

ThreadLives find_lives(const Snapshot& snapshot) {
  // A thread id can be used again, so only a schedule says that several tracks are of one thread.
  const auto leader_of = [&](TrackIndex track_index) {
    const TrackIndex schedule = snapshot.tracks[track_index]->schedule;
    return schedule != kNoTrack ? schedule : track_index;
  };
  IndexedVector<TrackIndex, LifeSigns> signs(snapshot.tracks.size());
  for (const TrackIndex track_index : snapshot.tracks.indices()) {
    // A carrier's runs are events of its thread, and so tell nothing new about the thread's life.
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind != TrackKind::carrier || track.schedule == kNoTrack)
      signs[leader_of(track_index)].add(snapshot, track_index);
  }
  ThreadLives lives;
  lives.by_track.reserve(signs.size());
  for (const TrackIndex track_index : snapshot.tracks.indices()) {
    const TrackIndex leader = leader_of(track_index);
    lives.by_track.push_back(signs[leader].life(snapshot, snapshot.streams[snapshot.tracks[leader]->stream].origin));
  }
  lives.has_states.resize(snapshot.processes.size());
  for (const auto& track : snapshot.tracks) {
    if (track->kind == TrackKind::schedule && track->precision != Precision::edges && track->process != kNoProcess)
      lives.has_states[track->process] = 1;
  }
  return lives;
}

const ThreadLives& lives_of(const Snapshot& snapshot) {
  return snapshot.thread_lives.get([&] { return find_lives(snapshot); });
}

}  // namespace

const ThreadLife& life_of(const Snapshot& snapshot, TrackIndex track_index) {
  return lives_of(snapshot).by_track[track_index];
}

bool has_scheduled_threads(const Snapshot& snapshot, ProcessIndex process_index) {
  return process_index != kNoProcess && lives_of(snapshot).has_states[process_index] != 0;
}

}  // namespace kymo::capture
