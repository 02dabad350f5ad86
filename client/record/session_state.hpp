#pragma once

#include <cstdint>
#include <string>

#include "client/namespaces.hpp"

namespace kymo::record {

struct SessionState {
  /// `waiting` lasts until the first stream begins. Once it is `over`, the capture is whole and will not change.
  enum class Phase { waiting, live, over };

  Phase phase = Phase::waiting;
  std::string error;  // the first thing that went wrong
  size_t streams = 0;
  uint64_t events = 0;
  uint64_t lost_events = 0;
  uint64_t bytes = 0;
};

}  // namespace kymo::record
