// Finds Tracy's client in a process of this machine, and puts its times on this machine's clock.
#pragma once

#include <vector>

#include "client/record/tracy/protocol.hpp"
#include "common/base/result.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::record::tracy {

/// The name of the client's thread, which is among its constants too.
constexpr std::string_view kClientThreadName = "Tracy Profiler";

/// A TCP port that was free a moment ago, or 0.
uint16_t find_free_port();

/// The address at which the process listens on one of the client's usual ports, or on `port` unless that is 0.
std::optional<HostAndPort> find_listener(int pid, uint16_t port);

/// Measures the rate of the cycle counter, from its construction on. Tracy's own measurement is good to about 10 ppm,
/// which would move its zones against Kymo's samples and scheduling.
class LocalClock {
 public:
  LocalClock() : first_(read()) {}

  /// May sleep for 50 ms, to make the measurement long enough.
  [[nodiscard]] Clock clock_for(const Welcome& welcome) const;

 private:
  struct Reading {
    int64_t ticks = 0;
    Nanos time = 0;
  };

  static Reading read();

  Reading first_;
};

}  // namespace kymo::record::tracy
