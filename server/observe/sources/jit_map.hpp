#pragma once

#include "common/format/observation.hpp"

namespace kymo::sources {

/// Observes a line of a perf map, in which a just-in-time compiler names its code: start, size and name. A line of
/// another form is skipped.
void observe_jit_line(std::string_view line, uint32_t pid, Nanos time, Observe observe);

/// Follows this process's own /tmp/perf-PID.map.
struct JitMap {
  int pid = 0;
  uint64_t offset = 0;

  /// Observes the lines that have been added since the last call.
  void catch_up(Nanos time, Observe observe);
};

}  // namespace kymo::sources
