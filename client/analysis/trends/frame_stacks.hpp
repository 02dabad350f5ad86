// Where each frame's time went: the self time of a few names, of all others, and the time outside zones.
//
// Frames that begin in one column of the picture are represented by the slowest of them, so a hitch is never averaged
// away. Only those frames are looked into, so the cost follows the picture's width and not the capture's length.
#pragma once

#include "client/analysis/trends/plot_source.hpp"

namespace kymo::analysis {

struct StackRequest {
  Range time;
  Slicing slicing;
  uint32_t columns = 1;  // intervals are never merged
  size_t most_names = 8;
  /// Narrows the scope to the thread that marks the frames, if that has zones or samples.
  bool prefers_frame_thread = false;
};

struct StackBand {
  enum class Kind : uint8_t { name, other, outside, unknown };

  Kind kind = Kind::name;
  NameId name = 0;
  int64_t total = 0;  // of all columns
};

struct StackColumn {
  // All the slices that are merged here.
  Range span;
  uint64_t slices = 0;
  Nanos slices_time = 0;

  TimeSlice slowest;
  std::vector<int64_t> values;           // of the slowest slice, for each band
  std::optional<NameId> greatest_other;  // the name that has most of the band `other`
};

struct FrameStacks {
  Range time;
  Slicing slicing;
  std::string unit;
  TrackIndex frame_thread = kNoTrack;  // the scope's track that marks the frames, if it has zones or samples
  bool is_of_frame_thread = false;
  size_t threads = 0;  // whose time outside zones is counted
  /// First the names with the most self time in the range, then names that take much of a slow frame,
  /// and then one band of each further kind.
  std::vector<StackBand> bands;
  std::vector<StackColumn> columns;
};

/// For samples, weights stand in for time, and nothing is outside. Returns nullopt if cancelled.
std::optional<FrameStacks> frame_stacks(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                        const StackRequest& request, const OnProgress& on_progress = {});

}  // namespace kymo::analysis
