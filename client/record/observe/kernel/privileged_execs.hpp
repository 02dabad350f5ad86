#pragma once

#include <map>
#include <string>

#include "client/namespaces.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

/// The kernel detaches perf events from a process that runs a set-user-id or unreadable program, and reports that as
/// the death of its thread. This class tells such a report from a real death, and finds the real death later in /proc.
class PrivilegedExecs {
 public:
  /// Passes on an observation from perf events, but replaces a false death by `unobserved` and a warning.
  void take(const Observation& observation, Observe observe);
  /// Observes the deaths that /proc shows by now.
  void poll(Nanos time, Observe observe);
  [[nodiscard]] bool needs_polling() const { return !last_seen_.empty(); }

 private:
  std::map<uint32_t, std::string> loading_;  // by pid: programs that have not mapped any code yet
  std::map<uint32_t, Nanos> last_seen_;      // by pid: when each unobserved process was last known to live
};

}  // namespace kymo::record
