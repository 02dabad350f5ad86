#pragma once

#include "client/analysis/zone_lookup.hpp"

namespace kymo {

/// What a query looks at.
struct Scope {
  Range range;
  std::vector<uint32_t> threads;  // places in the snapshot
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

  static Scope everything(const Snapshot& snapshot, NameId event = 0);

  bool operator==(const Scope&) const = default;
};

/// What the capture has samples of, the commonest first.
std::vector<NameId> sampled_events(const Snapshot& snapshot);

/// 0 for zones, unless there are only samples.
NameId usual_event(const Snapshot& snapshot);

/// Whether two threads or tracks are of one of the system's threads.
bool is_same_thread(const Thread& one, const Thread& other);

/// The zones, or the samples of `event`, of the same threads as those places are of.
std::vector<uint32_t> tracks_of(const Snapshot& snapshot, const std::vector<uint32_t>& places, NameId event);

}  // namespace kymo
