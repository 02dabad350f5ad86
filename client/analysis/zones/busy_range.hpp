#pragma once

#include <optional>

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// For a capture whose tracks lie so far apart in time that all of it shows nothing, as when a trace mixes clocks: the
/// stretch with the most zones. It reads nothing but the snapshot.
std::optional<Range> busy_range(const Snapshot& snapshot);

}  // namespace kymo::analysis
