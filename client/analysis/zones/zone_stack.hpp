// Finds the call stack that a program has recorded in a zone.
#pragma once

#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// The frames of the first stack that was taken in the zone itself, and not in a callee, innermost first. Empty if
/// there is none among the messages at the zone's start.
std::vector<std::string> call_stack_of(Reader& reader, const Snapshot& snapshot, TrackIndex track_index,
                                       const FoundZone& zone);

}  // namespace kymo::analysis
