// Counts the processor cores that are available for work.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace kymo {

/// The number of cores that the calling thread may run on.
inline unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<unsigned>(CPU_COUNT(&cores));
  return static_cast<unsigned>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

}  // namespace kymo
