// A Scope selects the part of a capture that a query looks at: a range of time, some tracks, and conditions on them.
#pragma once

#include "client/analysis/calls/reshaping.hpp"
#include "client/analysis/search/zone_query.hpp"
#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// A value of a state variable, or an inspector's state.
struct StateValue {
  NameId variable = 0;
  NameId value = 0;

  bool operator==(const StateValue&) const = default;
};

/// What a query looks at.
struct Scope {
  Range range;
  std::vector<TrackIndex> tracks;
  /// Only this zone, which is on the scope's one track, and its callees. The range is then ignored.
  std::optional<FoundZone> call;
  /// Only the zones of this name, and what they call.
  std::optional<NameId> function;

  /// Only the time in which a thread's schedule has a zone of this name: the running state, or a core.
  std::optional<NameId> state;
  /// Of samples: only those that were taken inside a zone of this name.
  std::optional<NameId> within;
  /// The event that the tracks are samples of, or 0 for zones. A sample's weight then stands in for time.
  NameId event = 0;

  /// Only the time in which a variable has this value. The variable of the track's own process is preferred.
  std::optional<StateValue> area;
  /// Only the tasks of this name. On other tracks, only the time in which their threads run those tasks.
  std::optional<NameId> task;

  /// If set, only these processes, in ascending order. `tracks` has no others; this narrows what belongs to no thread.
  std::optional<std::vector<ProcessIndex>> processes;
  /// Unless it is kNoLabel, the samples of idle threads count as one frame with this label. See idle_threads.hpp.
  LabelId idle_label = kNoLabel;
  /// Only the queries that read `visit_reshaped_paths` follow it: flat tables, call trees, callers and stack exports.
  Reshaping reshaping;
  /// On tracks of threads, only the time in which those run the tasks of this `task` track.
  std::optional<TrackIndex> task_row;
  /// The tracks are those of GPUs. Their zones run beside those of threads, so no table has both.
  bool is_gpu = false;
  /// For each of these queries, only its matches and what they call. On tracks of other kinds than zones and spans,
  /// only the time in which their thread has a match open, or for what belongs to no thread, their process.
  std::vector<ZoneQuery> where;
  /// If set, only these machines, in ascending order. `processes` is then set too, and has none of any other machine.
  std::optional<std::vector<MachineIndex>> machines;

  [[nodiscard]] bool has_machine(MachineIndex machine) const {
    return !machines || std::ranges::binary_search(*machines, machine);
  }
  /// Whether a Track or a Series is of one of the processes, or like a core, belongs to one of the chosen machines.
  [[nodiscard]] bool has_owner_of(const Snapshot& snapshot, const auto& item) const {
    return item.process == kNoProcess && machines ? has_machine(snapshot.streams[item.stream].machine)
                                                  : has_process(item.process);
  }
  [[nodiscard]] bool has_process(ProcessIndex process) const {
    return !processes || std::ranges::binary_search(*processes, process);
  }

  /// Whether the scope leaves out parts of the range, so that the index's precomputed tables cannot be used.
  [[nodiscard]] bool has_gates() const { return state || within || area || task || task_row || !where.empty(); }

  /// The range and the conditions that apply to what belongs to no thread, such as frames.
  [[nodiscard]] Scope without_threads() const { return {.range = extent(), .area = area, .where = where}; }

  /// The call's time, or else the range.
  [[nodiscard]] Range extent() const { return call ? Range{call->begin, call->end} : range; }

  /// All threads' and tasks' tracks of zones; or with an `event`, the tracks of its samples and of traced stacks.
  static Scope everything(const Snapshot& snapshot, NameId event = 0);
  /// All tracks of GPUs and of other devices.
  static Scope on_gpu(const Snapshot& snapshot);
  /// The whole capture, with the same kind of data as this scope.
  [[nodiscard]] Scope widened(const Snapshot& snapshot) const {
    return is_gpu ? on_gpu(snapshot) : everything(snapshot, event);
  }

  bool operator==(const Scope&) const = default;
};

/// What the capture has samples of, the commonest first.
std::vector<NameId> sampled_events(const Snapshot& snapshot);

/// The default for `Scope::event`: 0 for zones, or the commonest event if the capture has only samples.
NameId usual_event(const Snapshot& snapshot);

/// The scope's range and conditions on the threads' zones, in place of its samples or GPU zones.
Scope zones_beside(const Snapshot& snapshot, const Scope& scope);

/// Adds the schedules of the threads of `sampled`, a scope of samples, so that `scope` has the waits for locks that
/// were seen from outside.
void add_schedules(const Snapshot& snapshot, const Scope& sampled, Scope& scope);

/// The thread that a track is about: its subject, or else itself.
inline const Track& subject_of(const Snapshot& snapshot, const Track& track) {
  return track.subject != kNoTrack ? *snapshot.tracks[track.subject] : track;
}

/// Narrows `scope` to the tasks named `name`.
void narrow_to_task(const Snapshot& snapshot, const Dictionary& dictionary, NameId name, Scope& scope);
/// Narrows `scope` to what happened on `core` before any task ran there.
void narrow_to_unknown(const Snapshot& snapshot, Dictionary& dictionary, uint32_t core, Scope& scope);

/// Narrows `scope` to these processes, which are in ascending order.
void narrow_to_processes(const Snapshot& snapshot, std::vector<ProcessIndex> processes, Scope& scope);
/// Narrows `scope` to these machines, which are in ascending order, and to those of its processes that ran on them.
void narrow_to_machines(const Snapshot& snapshot, std::vector<MachineIndex> machines, Scope& scope);
/// Whether the scope has every process of its machines, and so all that ran on their cores.
bool has_whole_machines(const Snapshot& snapshot, const Scope& scope);

/// A scope with the same intervals of time, on the tracks of `kind`.
Scope scope_for(TrackKind kind, const Snapshot& snapshot, const Scope& scope);

/// The distinct names of the tracks of `kind`.
std::vector<std::string> names_of(const Snapshot& snapshot, TrackKind kind);

/// Whether two tracks belong to the same system thread.
bool is_same_thread(const Track& one, const Track& other);

/// The tracks of zones, or of the samples of `event`, that belong to the same threads as `track_indices`.
std::vector<TrackIndex> tracks_of(const Snapshot& snapshot, const std::vector<TrackIndex>& track_indices, NameId event);

}  // namespace kymo::analysis
