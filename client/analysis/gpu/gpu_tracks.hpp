// Describes the tracks of GPUs and of other devices.
#pragma once

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// One track with all of its rows, over the whole capture.
struct GpuTrackSummary {
  std::string name;
  std::string kind;  // kGpuUnit or kDeviceUnit
  uint64_t zones = 0;
  std::optional<Nanos> clock_error;
};

/// The tracks of the scope's processes.
std::vector<GpuTrackSummary> summarize_gpu_tracks(const Snapshot& snapshot, const Dictionary& dictionary,
                                                  const Scope& scope);

/// The first row of a `gpu` track, which has what holds for all of them.
inline const Track& first_row_of(const Snapshot& snapshot, const Track& row) {
  return row.parent != kNoTrack ? *snapshot.tracks[row.parent] : row;
}

/// The most by which the track's zones may be off against those of threads, if that is known.
inline std::optional<Nanos> clock_error_of(const Track& first_row) {
  return first_row.clock_error > 0 ? std::optional(first_row.clock_error) : std::nullopt;
}

}  // namespace kymo::analysis
