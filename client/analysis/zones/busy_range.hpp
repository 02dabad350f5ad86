#pragma once

#include <optional>

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// Finds the range with the most zones, if the tracks lie so far apart in time that a view of the whole capture shows
/// nothing, as when a trace mixes clocks. It reads only the snapshot.
std::optional<Range> busy_range(const Snapshot& snapshot);

}  // namespace kymo::analysis
