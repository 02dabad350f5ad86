#include "client/analysis/waits/scheduling.hpp"

#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "common/format/observation.hpp"

#include <set>

#include "client/analysis/waits/task_scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/thread_lives.hpp"

namespace kymo::analysis {

std::optional<CpuSplit> Scheduling::split() const {
  constexpr int64_t kLeastSamples = 5;
  // Kernel time that no sample could see comes as a weight without a count.
  constexpr Nanos kLeastUncountedTime = 20 * kMillisecond;
  if (!has_times()) return std::nullopt;
  if (running == 0) return CpuSplit();
  const Nanos placed = sampled.user + sampled.kernel;
  if (placed < running / 2 || (sampled.samples < kLeastSamples && placed < kLeastUncountedTime)) return std::nullopt;
  const auto kernel = static_cast<Nanos>(static_cast<__int128_t>(running) * sampled.kernel / placed);
  return CpuSplit{running - kernel, kernel};
}

void Scheduling::merge(const Scheduling& other) {
  precision = std::max(precision, other.precision);
  for (const auto part : {&Scheduling::wall, &Scheduling::running, &Scheduling::runnable, &Scheduling::blocked,
                          &Scheduling::unknown, &Scheduling::ready, &Scheduling::waiting})
    add_to(this->*part, other.*part);
  switches += other.switches;
  preemptions += other.preemptions;
  migrations += other.migrations;
  for (const auto& [core, time] : other.cores) add_to(cores[core], time);
  sampled.merge(other.sampled);
}

Scheduling states_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range) {
  if (snapshot.tracks[track_index]->kind == TrackKind::task) {
    return scheduling_of_task(reader, snapshot, track_index, range,
                              [&](TrackIndex thread, Range part) { return states_of(reader, snapshot, thread, part); });
  }
  const ThreadLife& life = life_of(snapshot, track_index);
  const Nanos wall = range.overlap(life.begin, life.end);
  Scheduling result{.wall = wall, .unknown = wall};
  const TrackIndex schedule = snapshot.tracks[track_index]->schedule;
  if (schedule == kNoTrack) return result;
  const Track& track = *snapshot.tracks[schedule];
  result.precision = track.precision;
  // The state that the range starts in is counted too, though its switch came before.
  const Stack first = range.from != kStartOfTime ? stack_at(reader, track, range.from, 2) : Stack();
  const NameId earlier = !first.zones.empty() && first.zones[0].begin < range.from
                             ? reader.dictionary().label(first.zones[0].label).name
                             : 0;
  for (const NameRow& row : zone_totals(reader, track, range)) {
    const Name& name = reader.dictionary().name(row.name);
    const uint64_t begun = row.count() - (row.name == earlier ? 1 : 0);
    if (name.state == RunState::preempted || name.state == RunState::blocked) result.switches += begun;
    if (name.state == RunState::preempted) result.preemptions = begun;
    if (name.core != kNoCore) result.cores[name.core] = row.inclusive;
    // Between the edges of zones, nothing is known of the thread's state.
    if (track.precision == Precision::edges) continue;
    if (name.state == RunState::running) result.running = row.inclusive;
    if (is_runnable(name.state)) add_to(result.runnable, row.inclusive);
    if (is_blocked(name.state)) add_to(result.blocked, row.inclusive);
  }
  result.unknown = std::max<Nanos>(wall - result.running - result.runnable - result.blocked, 0);
  if (const Series* series = migrations_of(snapshot, schedule))
    result.migrations = count_points(reader, *series, range);
  return result;
}

Scheduling scheduling_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range) {
  if (snapshot.tracks[track_index]->kind == TrackKind::task) {
    return scheduling_of_task(reader, snapshot, track_index, range, [&](TrackIndex thread, Range part) {
      return scheduling_of(reader, snapshot, thread, part);
    });
  }
  Scheduling result = states_of(reader, snapshot, track_index, range);
  if (const TrackIndex samples = life_of(snapshot, track_index).accounted_samples;
      samples != kNoTrack && result.running != 0)
    result.sampled = sampled_time(reader, *snapshot.tracks[samples], range);
  return result;
}

std::optional<Range> unknown_interval_at(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Nanos time) {
  const ThreadLife& life = life_of(snapshot, track_index);
  if (time < life.begin || time >= life.end) return std::nullopt;
  const TrackIndex schedule = snapshot.tracks[track_index]->schedule;
  if (schedule == kNoTrack) return Range{life.begin, life.end};
  const Track& track = *snapshot.tracks[schedule];
  const std::optional<FoundZone> before = zone_before(reader, track, 0, time, kEndOfTime);
  if (before && before->end > time) return std::nullopt;
  const std::optional<FoundZone> after = zone_after(reader, track, 0, time, kEndOfTime);
  return Range{before ? before->end : life.begin, after ? after->begin : life.end};
}

bool expects_states(const Snapshot& snapshot, const Track& track) {
  if (!track.traits().is_thread && track.kind != TrackKind::carrier) return false;
  if (track.schedule != kNoTrack) return snapshot.tracks[track.schedule]->precision != Precision::edges;
  return has_scheduled_threads(snapshot, track.process);
}

std::string unsampled_time(Reader& reader, const Snapshot& snapshot, const Scope& scope, Nanos weight) {
  constexpr Nanos kLeastRunning = 100 * kMillisecond;
  if (reader.dictionary().text(scope.event) != kCounterNames[static_cast<size_t>(Counter::cpu_clock)] ||
      scope.has_gates() || scope.function || scope.call)
    return {};
  Nanos running = 0;
  for (const TrackIndex track_index : scope.tracks) {
    if (snapshot.tracks[track_index]->is_accounted) continue;
    const Scheduling found = states_of(reader, snapshot, track_index, scope.range);
    if (found.precision == Precision::exact) add_to(running, found.running);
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
          (kind == TrackKind::schedule && track.schedule != track_index) ||
          (kind != TrackKind::zones && track.name == kServerThreadName))
        continue;
      if (known.emplace(track.process, track.system_id, track.schedule).second || kind == TrackKind::zones)
        track_indices.push_back(track_index);
    }
  }
  return track_indices;
}

uint32_t count_cores(const Snapshot& snapshot, MachineIndex machine) {
  const bool takes_all = machine == kNoMachine || !has_several_machines(snapshot);
  uint32_t count = 0;
  for (const Stream& stream : snapshot.streams) {
    if (takes_all || stream.machine == machine) count = std::max(count, stream.cores);
  }
  return std::min(count, kMaxCores);
}

std::optional<Precision> precision_of(const Snapshot& snapshot, MachineIndex machine) {
  const bool takes_all = machine == kNoMachine || !has_several_machines(snapshot);
  std::optional<Precision> least;
  for (const auto& track : snapshot.tracks) {
    if (track->kind == TrackKind::schedule && (takes_all || machine_of(snapshot, *track) == machine))
      least = std::max(least.value_or(Precision::exact), track->precision);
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
