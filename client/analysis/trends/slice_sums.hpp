// Adds up one function in each of many slices of time, in one pass over its calls or samples.
#pragma once

#include "client/analysis/scope_walk.hpp"
#include "client/analysis/trends/time_slices.hpp"

namespace kymo::analysis {

/// For each slice, the function's inclusive time on the scope's tracks, or for samples its inclusive weight. A slice in
/// which events were lost, or CPU time was not observed, has PlotPoint::kUnknown.
///
/// The slices must be in order, and there must be at least one. They replace the scope's range. Returns nullopt if
/// cancelled.
std::optional<std::vector<int64_t>> slice_sums(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                               NameId name, std::span<const TimeSlice> slices,
                                               const OnProgress& on_progress);

}  // namespace kymo::analysis
