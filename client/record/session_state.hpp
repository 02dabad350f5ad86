// The progress of a recording, as other threads can read it from a Session.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::record {

/// One program that was joined or has called, or one ssh connection.
struct ConnectionState {
  enum class Phase : uint8_t { connecting, live, reconnecting, ended, failed };

  uint32_t source = 0;  // counts from 1
  std::string title;    // its address, safe to print
  Phase phase = Phase::connecting;
  std::string error;
  uint64_t events = 0;
  uint64_t lost_events = 0;
  std::optional<uint32_t> first_stream;
};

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
  std::vector<ConnectionState> connections;
  /// What has gone wrong without ending the recording, such as one of several connections. Safe to print. The capture
  /// has these too.
  std::vector<std::string> warnings;
};

}  // namespace kymo::record
