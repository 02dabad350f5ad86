// The progress of a recording, as other threads can read it from a Session.
#pragma once

#include <cstdint>
#include <string>

#include "client/namespaces.hpp"

namespace kymo::record {

struct SessionState {
  /// `waiting` lasts until the first stream begins. In the phase `over`, the capture is complete and will not change.
  enum class Phase { waiting, live, over };

  Phase phase = Phase::waiting;
  std::string error;  // the first thing that went wrong
  size_t streams = 0;
  uint64_t events = 0;
  uint64_t lost_events = 0;
  uint64_t bytes = 0;
  bool has_missed_names = false;  // generated code was named only after it had been sampled
};

}  // namespace kymo::record
