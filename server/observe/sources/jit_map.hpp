#pragma once

#include "common/format/observation.hpp"

namespace kymo::sources {

/// Follows /tmp/perf-PID.map, in which a just-in-time compiler names its code: start, size and name, a line each.
struct JitMap {
  int pid = 0;
  uint64_t offset = 0;

  /// Observes the lines that have been added since the last call.
  void catch_up(Nanos time, Observe observe);
};

}  // namespace kymo::sources
