// In wall-clock samples, each thread that only sits idle weighs as much as one that works. A query can fold such
// threads into one frame, so that the table shows the work, and its sums still hold.
#pragma once

#include <set>

#include "client/analysis/scope.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

constexpr std::string_view kIdleThreadsName = "[idle threads]";

/// Makes the scope's queries fold idle threads. It does nothing unless the scope is of wall-clock samples, and also
/// nothing if the scope asks for a function, zone, task or state, since the waits in those are what was asked for.
void fold_idle_threads(Dictionary& dictionary, Scope& scope);

/// The name of the frame that the scope's idle threads are folded into, or kNoName.
inline NameId idle_name_of(const Dictionary& dictionary, const Scope& scope) {
  return scope.idle_label != kNoLabel ? dictionary.label(scope.idle_label).name : kNoName;
}

/// The tracks that the scope folds: those of threads that hardly ran and seldom woke, provided that another thread of
/// the scope did much more. Returns nullopt if cancelled.
std::optional<std::set<TrackIndex>> idle_tracks(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                const OnProgress& on_progress);

}  // namespace kymo::analysis
