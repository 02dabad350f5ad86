#include "client/analysis/scope.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kymo::analysis {
namespace {

auto identity_of(const Track& track) {
  return std::tuple(track.process, track.system_id, track.schedule);
}

bool has_cpu_zones(const Track& track) {
  return track.traits().has_own_zones && !track.traits().is_gpu;
}

}  // namespace

Scope Scope::everything(const Snapshot& snapshot, NameId event) {
  Scope scope{.event = event};
  for (const TrackIndex track_index : snapshot.tracks.indices()) {
    const Track& track = *snapshot.tracks[track_index];
    if (event != 0 ? track.kind == TrackKind::samples && track.event == event : has_cpu_zones(track))
      scope.tracks.push_back(track_index);
  }
  for (TrackIndex track_index{0}; event != 0 && track_index < snapshot.tracks.size(); ++track_index) {
    if (snapshot.tracks[track_index]->kind == TrackKind::traces) scope.tracks.push_back(track_index);
  }
  return scope;
}

Scope Scope::on_gpu(const Snapshot& snapshot) {
  Scope scope{.is_gpu = true};
  for (const TrackIndex track_index : snapshot.tracks.indices()) {
    if (snapshot.tracks[track_index]->traits().is_gpu) scope.tracks.push_back(track_index);
  }
  return scope;
}

Scope zones_beside(const Snapshot& snapshot, const Scope& scope) {
  if (scope.event == 0 && !scope.is_gpu) return scope;
  Scope zones{.range = scope.extent(),
              .tracks = scope.is_gpu ? Scope::everything(snapshot).tracks : tracks_of(snapshot, scope.tracks, 0),
              .area = scope.area};
  if (!scope.is_gpu) zones.where = scope.where;
  if (scope.processes) narrow_to_processes(snapshot, *scope.processes, zones);
  return zones;
}

void add_schedules(const Snapshot& snapshot, const Scope& sampled, Scope& scope) {
  for (const TrackIndex track_index : sampled.tracks) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind == TrackKind::samples && track.schedule != kNoTrack) scope.tracks.push_back(track.schedule);
  }
}

std::vector<NameId> sampled_events(const Snapshot& snapshot) {
  std::map<NameId, uint64_t> counts;
  for (const auto& track : snapshot.tracks) {
    if (track->kind == TrackKind::samples && track->event != 0) counts[track->event] += track->samples;
  }
  for (const auto& track : snapshot.tracks) {
    if (track->kind == TrackKind::traces && track->event != 0 && counts.empty()) return {track->event};
  }
  std::vector<NameId> events;
  events.reserve(counts.size());
  for (const auto& [event, count] : counts) events.push_back(event);
  std::stable_sort(events.begin(), events.end(),
                   [&](NameId left, NameId right) { return counts[left] > counts[right]; });
  return events;
}

NameId usual_event(const Snapshot& snapshot) {
  const bool has_zones = std::any_of(snapshot.tracks.begin(), snapshot.tracks.end(),
                                     [](const auto& thread) { return has_cpu_zones(*thread) && thread->depth != 0; });
  const std::vector<NameId> events = has_zones ? std::vector<NameId>() : sampled_events(snapshot);
  return events.empty() ? 0 : events[0];
}

bool is_same_thread(const Track& one, const Track& other) {
  return identity_of(one) == identity_of(other) && one.traits().is_thread && other.traits().is_thread;
}

std::vector<TrackIndex> tracks_of(const Snapshot& snapshot, const std::vector<TrackIndex>& track_indices,
                                  NameId event) {
  std::set<decltype(identity_of(Track()))> others;
  std::set<decltype(identity_of(Track()))> sampled;
  std::set<TrackIndex> own;
  for (const TrackIndex track_index : track_indices) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.event == event) own.insert(track_index);
    if (track.kind == TrackKind::schedule || track.event != event)
      others.insert(identity_of(subject_of(snapshot, track)));
    if (track.kind == TrackKind::samples) sampled.insert(identity_of(track));
  }
  std::vector<TrackIndex> tracks = Scope::everything(snapshot, event).tracks;
  std::erase_if(tracks, [&](TrackIndex track_index) {
    const Track& track = *snapshot.tracks[track_index];
    const auto identity = identity_of(subject_of(snapshot, track));
    return !own.contains(track_index) && !others.contains(identity) &&
           !(track.kind == TrackKind::traces && sampled.contains(identity));
  });
  return tracks;
}

void narrow_to_task(const Snapshot& snapshot, const Dictionary& dictionary, NameId name, Scope& scope) {
  scope.task = name;
  if (scope.event != 0) return;
  scope.tracks = Scope::everything(snapshot).tracks;
  std::erase_if(scope.tracks, [&](TrackIndex track_index) {
    return snapshot.tracks[track_index]->kind != TrackKind::task ||
           snapshot.tracks[track_index]->name != dictionary.text(name);
  });
}

void narrow_to_unknown(const Snapshot& snapshot, Dictionary& dictionary, uint32_t core, Scope& scope) {
  scope.state = dictionary.add_name(name_of_core(core));
  for (const auto& track : snapshot.tracks) {
    if (track->kind == TrackKind::first_task && track->system_id == core)
      scope.range.to = std::min(scope.range.to, track->start);
  }
  scope.range.from = std::min(scope.range.from, scope.range.to);
  std::erase_if(scope.tracks,
                [&](TrackIndex track_index) { return snapshot.tracks[track_index]->kind == TrackKind::task; });
}

void narrow_to_processes(const Snapshot& snapshot, std::vector<ProcessIndex> processes, Scope& scope) {
  scope.processes = std::move(processes);
  std::erase_if(scope.tracks,
                [&](TrackIndex track_index) { return !scope.has_process(snapshot.tracks[track_index]->process); });
}

void narrow_to_machines(const Snapshot& snapshot, std::vector<MachineIndex> machines, Scope& scope) {
  scope.machines = std::move(machines);
  std::vector<ProcessIndex> processes;
  for (const ProcessIndex process : snapshot.processes.indices()) {
    if (scope.has_process(process) && scope.has_machine(snapshot.processes[process].machine))
      processes.push_back(process);
  }
  narrow_to_processes(snapshot, std::move(processes), scope);
}

bool has_whole_machines(const Snapshot& snapshot, const Scope& scope) {
  const auto is_on_chosen = [&](const Process& process) { return scope.has_machine(process.machine); };
  return !scope.processes ||
         (scope.machines && std::ranges::count_if(snapshot.processes, is_on_chosen) == std::ssize(*scope.processes));
}

Scope scope_for(TrackKind kind, const Snapshot& snapshot, const Scope& scope) {
  Scope result{.range = scope.extent(), .area = scope.area, .processes = scope.processes, .where = scope.where};
  const bool has_subjects = traits_of(kind).follows_subject;
  if (has_subjects) {
    result.within = scope.function ? scope.function : scope.within;
    result.task = scope.task;
    // A thread that waits is on no core.
    if (kind != TrackKind::lock_user) result.state = scope.state;
    // A task's waits are on the tracks of the threads that ran it.
    const bool is_in_task =
        scope.call && !scope.tracks.empty() && snapshot.tracks[scope.tracks[0]]->kind == TrackKind::task;
    if (kind == TrackKind::lock_user) result.task_row = is_in_task ? scope.tracks[0] : scope.task_row;
  }
  const std::set<TrackIndex> subjects(scope.tracks.begin(), scope.tracks.end());
  // A wait that was seen from outside has its thread's schedule as its subject.
  std::set<std::pair<ProcessIndex, uint32_t>> threads;
  for (const TrackIndex each : scope.tracks)
    threads.emplace(snapshot.tracks[each]->process, snapshot.tracks[each]->system_id);
  const auto has_subject = [&](const Track& track) {
    const Track& subject = subject_of(snapshot, track);
    return subject.kind == TrackKind::schedule ? threads.contains({subject.process, subject.system_id})
                                               : subjects.contains(track.subject);
  };
  for (const TrackIndex track_index : snapshot.tracks.indices()) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind == kind && scope.has_process(track.process) &&
        (!has_subjects || scope.task || result.task_row || has_subject(track)))
      result.tracks.push_back(track_index);
  }
  return result;
}

std::vector<std::string> names_of(const Snapshot& snapshot, TrackKind kind) {
  std::set<std::string_view> names;
  for (const auto& track : snapshot.tracks) {
    if (track->kind == kind) names.insert(track->name);
  }
  return {names.begin(), names.end()};
}

}  // namespace kymo::analysis
