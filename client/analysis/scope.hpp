#pragma once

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
  /// Only this zone, of the one thread, and what it calls. The range is then ignored.
  std::optional<FoundZone> call;
  /// Only the zones of this name, and what they call.
  std::optional<NameId> function;

  /// Only the time in which a thread's schedule has this name: that it runs, or a core.
  std::optional<NameId> state;
  /// Of samples: only those that were taken inside a zone of this name.
  std::optional<NameId> within;
  /// What the threads are samples of, or 0 if they are zones. A sample's weight then stands in for time.
  NameId event = 0;

  /// Only the time in which a variable has this value: that of the thread's own process, if it has one.
  std::optional<StateValue> area;
  /// Only the tasks of this name, and the time in which other tracks' threads run those.
  std::optional<NameId> task;

  /// Whether it leaves out stretches of the range, so that the index's own tables are of no use.
  [[nodiscard]] bool has_gates() const { return state || within || area || task; }

  /// The call's time, or else the range.
  [[nodiscard]] Range extent() const { return call ? Range{call->begin, call->end} : range; }

  /// With an `event`, traced stacks go with its samples.
  static Scope everything(const Snapshot& snapshot, NameId event = 0);

  bool operator==(const Scope&) const = default;
};

/// What the capture has samples of, the commonest first.
std::vector<NameId> sampled_events(const Snapshot& snapshot);

/// 0 for zones, unless there are only samples.
NameId usual_event(const Snapshot& snapshot);

/// The thread that a track is about: its subject, or else itself.
inline const Track& subject_of(const Snapshot& snapshot, const Track& track) {
  return track.subject != kNoTrack ? *snapshot.tracks[track.subject] : track;
}

/// Narrows it to the tasks of that name.
void narrow_to_task(const Snapshot& snapshot, const Dictionary& dictionary, NameId name, Scope& scope);
/// Narrows it to what happened on a core before any task ran there.
void narrow_to_unknown(const Snapshot& snapshot, Dictionary& dictionary, uint32_t core, Scope& scope);

/// The same stretches of time, in the tracks with that role.
Scope scope_for(TrackKind kind, const Snapshot& snapshot, const Scope& scope);

/// The names of the tracks with that role, each once.
std::vector<std::string> names_of(const Snapshot& snapshot, TrackKind kind);

/// Whether two threads or tracks are of one of the system's threads.
bool is_same_thread(const Track& one, const Track& other);

/// The zones, or the samples of `event`, of the same threads as those tracks are of.
std::vector<TrackIndex> tracks_of(const Snapshot& snapshot, const std::vector<TrackIndex>& track_indices, NameId event);

}  // namespace kymo::analysis
