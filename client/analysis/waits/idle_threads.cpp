#include "client/analysis/waits/idle_threads.hpp"

#include "client/analysis/waits/links.hpp"
#include "client/analysis/waits/scheduling.hpp"

namespace kymo::analysis {
namespace {

struct ThreadActivity {
  TrackIndex track = kNoTrack;
  Nanos running = 0;
  bool is_quiet = false;
};

/// Whether another thread ended a long wait of this one, as at a lock. That is no idling, unless it was for a child's
/// exit, or the program was shutting down.
bool was_held_up(Reader& reader, const Snapshot& snapshot, TrackIndex schedule, Range range) {
  constexpr Nanos kLongWait = 100 * kMillisecond;
  constexpr size_t kMostLinks = 1000;
  if (schedule == kNoTrack) return false;
  range.to = std::max(range.from, std::min(range.to, snapshot.end - kLongWait));
  return std::ranges::any_of(links_in(reader, snapshot, schedule, LinkEnd::arrival, range, kMostLinks),
                             [](const CausalLink& link) { return link.wait >= kLongWait && link.name != "exit"; });
}

/// None if nothing tells whether the thread ran.
std::optional<ThreadActivity> activity_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index,
                                          Range range) {
  constexpr Nanos kQuietPart = 200;  // a quiet thread runs for less than 1/200 of its time
  // A thread that finishes many waits is doing something, however little CPU time that takes.
  constexpr uint64_t kWaitsAtStart = 10;
  constexpr Nanos kQuietWaitLength = 50 * kMillisecond;
  const Track& track = *snapshot.tracks[track_index];
  const Scheduling states = states_of(reader, snapshot, track_index, range);
  Nanos running = states.running;
  Nanos observed = states.wall - states.unknown;
  if (!states.has_times()) {
    if (!track.is_accounted) return std::nullopt;
    const SampledTime sampled = sampled_time(reader, track, range);
    running = std::min(sampled.on_core(), kGreatestTotal);
    observed = running + sampled.off_core;
  }
  const uint64_t waits = states.switches - states.preemptions;
  return ThreadActivity{
      track_index, running,
      running < observed / kQuietPart && waits <= kWaitsAtStart + static_cast<uint64_t>(observed / kQuietWaitLength)};
}

}  // namespace

void fold_idle_threads(Dictionary& dictionary, Scope& scope) {
  if (dictionary.text(scope.event) != "wall-clock" || scope.call || scope.function || scope.within || scope.task ||
      scope.state || !scope.where.empty())
    return;
  dictionary.add_name(kIdleThreadsName);  // so that it does not count as one of the program's run-time names
  scope.idle_label = dictionary.with_name(kNoLabel, kIdleThreadsName);
}

std::optional<std::set<TrackIndex>> idle_tracks(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                const OnProgress& on_progress) {
  constexpr Nanos kIdlePart = 10;  // an idle thread runs for less than 1/10 as long as the busiest
  std::set<TrackIndex> idle;
  if (scope.idle_label == kNoLabel) return idle;
  std::vector<ThreadActivity> quiet;
  Nanos busiest = 0;
  for (const TrackIndex track_index : scope.tracks) {
    if (on_progress && !on_progress(0)) return std::nullopt;
    if (snapshot.tracks[track_index]->kind != TrackKind::samples) continue;
    const std::optional<ThreadActivity> activity = activity_of(reader, snapshot, track_index, scope.range);
    if (activity && activity->is_quiet) quiet.push_back(*activity);
    if (activity && !activity->is_quiet) busiest = std::max(busiest, activity->running);
  }
  for (const ThreadActivity& activity : quiet) {
    if (activity.running < busiest / kIdlePart &&
        !was_held_up(reader, snapshot, snapshot.tracks[activity.track]->schedule, scope.range))
      idle.insert(activity.track);
  }
  return idle;
}

}  // namespace kymo::analysis
