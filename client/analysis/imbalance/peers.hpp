// Finds the groups of peers that share one piece of work: a job's ranks, a program's processes, or a pool's threads.
#pragma once

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// "Worker" for "Worker 12". The threads of a process that have the same result are a pool.
inline std::string_view pool_of_thread(std::string_view thread_name) {
  return thread_name.substr(0, thread_name.find_last_not_of("0123456789 #:._-/()[]") + 1);
}

struct Peer {
  std::string title;  // "rank 2 on north"; not yet safe to print
  ProcessIndex process = kNoProcess;
  std::vector<TrackIndex> tracks;
  /// A main thread, or a process that started the others. It is a peer only if it does the same work.
  bool is_leader = false;
  /// Why its times cannot be compared, or null: "lost events".
  const char* doubt = nullptr;
};

struct PeerGroup {
  enum class Kind : uint8_t { ranks, processes, threads };

  Kind kind = Kind::ranks;
  std::string name;  // the program's or the pool's
  std::vector<Peer> peers;
  bool is_unnamed = false;  // sampled threads that have the name of their process
};

/// The groups of two or more among the scope's tracks. Threads and processes that did not live beside the others of
/// their name are left out.
std::vector<PeerGroup> peer_groups(const Snapshot& snapshot, const Scope& scope);

/// Returns the part of `range` in which the group can be compared. That leaves out a short time at either end for which
/// some peers have no data. A peer that lacks more, or has a gap in that part, gets a `doubt`.
Range find_known_range(Reader& reader, const Snapshot& snapshot, Range range, PeerGroup& group);

}  // namespace kymo::analysis
