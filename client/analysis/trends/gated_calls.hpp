// Visits the calls of one name together with their track's gates, for queries that measure each call by those.
#pragma once

#include "client/analysis/gate.hpp"
#include "client/analysis/scope_walk.hpp"

namespace kymo::analysis {

/// Whether the track's zones may overlap, and are indexed at their ends. See kOverflowUnit.
inline bool has_late_zones(const Dictionary& dictionary, const Track& track) {
  return track.kind == TrackKind::spans && dictionary.text(track.unit) == kOverflowUnit;
}

/// Visits the scope's zones of one name that overlap `range`, track by track and in the order in which they began.
/// `range` replaces the scope's own. The gates leave no zone out; that is up to `visit`. Returns false if cancelled.
bool visit_gated_calls(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name, Range range,
                       const OnProgress& on_progress,
                       const std::function<void(TrackIndex, const FoundZone&, Gates&)>& visit);

}  // namespace kymo::analysis
