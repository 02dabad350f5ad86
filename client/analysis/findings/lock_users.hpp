// Who waited for a lock, and who held it meanwhile. The checks for contended locks and for hitches both ask.
#pragma once

#include "client/analysis/findings/check.hpp"

namespace kymo::analysis::checks {

/// A zone on a track of the kind `lock_user`.
struct LockZone {
  TrackIndex row = kNoTrack;
  FoundZone zone;

  [[nodiscard]] Nanos length() const { return zone.end - zone.begin; }
};

/// The threads that used the locks of one name.
struct LockUsers {
  static constexpr size_t kMostRows = 32;

  std::string name;
  NameId waiting = kNoName;  // the names of its zones
  NameId holding = kNoName;
  NameRow waits;                                        // of the scope's threads
  size_t waiting_threads = 0;                           // in the scope
  std::vector<std::pair<TrackIndex, NameRow>> waiters;  // the rows that waited longest
  std::vector<TrackIndex> holders;                      // the rows with the longest holds, in the scope or not
  bool knows_all_holders = false;
};

/// The `most` locks that the scope's threads waited for longest. Idle waits, semaphores and barriers do not count.
std::vector<LockUsers> awaited_locks(Context& context, const Scope& scope, size_t most);

/// What a wait was due to, as seen at evenly spaced moments within it.
struct WaitCause {
  /// The share that is the program's own: another thread held the lock, and that thread did not lack a core.
  double own_share = 0;
  std::optional<LockZone> hold;  // the hold that was seen most often
  bool is_one_hold = false;      // that hold covers at least half of the wait
};

WaitCause cause_of_wait(Context& context, const LockUsers& lock, const LockZone& wait, int moments);

/// Adds sentences on the wait and its hold to the finding's evidence, and the holder to its texts. Returns the places
/// of the hold, if it is known, and of the wait.
std::vector<FindingPlace> explain_wait(Context& context, const LockZone& wait, const WaitCause& cause,
                                       Finding& finding);

}  // namespace kymo::analysis::checks
