#include "client/analysis/waits/scheduling.hpp"

#include "client/analysis/units.hpp"
#include "common/format/observation.hpp"

#include <set>

#include "client/analysis/zones/point_lookup.hpp"
#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis {

std::optional<Scheduling> scheduling_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range) {
  const TrackIndex schedule = snapshot.tracks[track_index]->schedule;
  if (schedule == kNoTrack) return std::nullopt;
  const Track& track = *snapshot.tracks[schedule];
  Scheduling result{track.precision};
  // The state that the range starts in is counted too, though its switch came before.
  const Stack first = range.from != kStartOfTime ? stack_at(reader, track, range.from, 2) : Stack();
  const NameId earlier = !first.zones.empty() && first.zones[0].begin < range.from
                             ? reader.dictionary().label(first.zones[0].label).name
                             : 0;
  for (const NameRow& row : statistics(reader, snapshot, {range, {schedule}})) {
    const RunState state = reader.dictionary().name(row.name).state;
    const uint64_t begun = row.count() - (row.name == earlier ? 1 : 0);
    if (state == RunState::preempted || state == RunState::blocked) result.switches += begun;
    if (state == RunState::preempted) result.preemptions = begun;
    if (state == RunState::running) {
      result.running = row.inclusive;
    } else if (is_runnable(state)) {
      add_to(result.preempted, row.inclusive);
    } else if (is_blocked(state)) {
      add_to(result.blocked, row.inclusive);
    } else if (const uint32_t core = reader.dictionary().name(row.name).core; core != kNoCore) {
      result.cores[core] = row.inclusive;
    }
  }
  if (const Series* series = migrations_of(snapshot, schedule))
    result.migrations = count_points(reader, *series, range);
  return result;
}

std::string unsampled_time(Reader& reader, const Snapshot& snapshot, const Scope& scope, Nanos weight) {
  constexpr Nanos kLeastRunning = 100 * kMillisecond;
  if (reader.dictionary().text(scope.event) != kCounterNames[static_cast<size_t>(Counter::cpu_clock)] ||
      scope.has_gates() || scope.function || scope.call)
    return {};
  Nanos running = 0;
  for (const TrackIndex track_index : scope.tracks) {
    const std::optional<Scheduling> found = scheduling_of(reader, snapshot, track_index, scope.range);
    if (found && found->precision == Precision::exact) add_to(running, found->running);
  }
  if (running < kLeastRunning || weight >= running / 2) return {};
  return "the samples cover " + format_time(weight) + " of the " + format_time(running) +
         " that these threads ran; time in the kernel is not sampled";
}

const Series* migrations_of(const Snapshot& snapshot, TrackIndex schedule) {
  const SeriesIndex series_index = snapshot.tracks[schedule]->migrations;
  return series_index != kNoSeries ? snapshot.series[series_index].get() : nullptr;
}

std::vector<TrackIndex> distinct_threads(const Snapshot& snapshot) {
  std::vector<TrackIndex> track_indices;
  std::set<std::tuple<ProcessIndex, uint32_t, TrackIndex>> known;
  for (const TrackKind kind : {TrackKind::zones, TrackKind::schedule, TrackKind::samples}) {
    for (const TrackIndex track_index : snapshot.tracks.indices()) {
      const Track& track = *snapshot.tracks[track_index];
      if (track.kind != kind || (kind == TrackKind::zones && track.parent != kNoTrack) ||
          (kind == TrackKind::schedule && (track.schedule != track_index || track.name == kServerThreadName)))
        continue;
      if (known.emplace(track.process, track.system_id, track.schedule).second || kind == TrackKind::zones)
        track_indices.push_back(track_index);
    }
  }
  return track_indices;
}

uint32_t count_cores(const Snapshot& snapshot) {
  uint32_t count = 0;
  for (const Stream& stream : snapshot.streams) count = std::max(count, stream.cores);
  return std::min(count, kMaxCores);
}

std::optional<Precision> precision_of(const Snapshot& snapshot) {
  std::optional<Precision> least;
  for (const auto& track : snapshot.tracks) {
    if (track->kind == TrackKind::schedule) least = std::max(least.value_or(Precision::exact), track->precision);
  }
  return least;
}

std::optional<TrackIndex> occupant_of(const Snapshot& snapshot, const Dictionary& dictionary, LabelId label) {
  const TrackIndex track_index = dictionary.site_of_label(label).track.value_or(kNoTrack);
  return track_index < snapshot.tracks.size() ? std::optional(track_index) : std::nullopt;
}

std::string list_cores(const std::map<uint32_t, Nanos>& cores) {
  std::string text;
  for (const auto& [core, time] : cores) {
    const bool follows = cores.contains(core - 1);
    if (follows && cores.contains(core + 1)) continue;
    text += (text.empty() ? "" : follows && cores.contains(core - 2) ? "-" : ", ") + std::to_string(core);
  }
  return text;
}

}  // namespace kymo::analysis
