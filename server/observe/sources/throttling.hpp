// Corrects the weights of samples that the kernel has throttled.
#pragma once

#include "server/observe/sources/records.hpp"

namespace kymo::sources {

/// Keeps the weights of samples right when the kernel throttles them. It stops an event for the rest of a tick once the
/// event has fired too often, and lowers that limit by itself where samples are slow. The time for which a thread then
/// runs without its CPU clock is added to the weight of its next sample.
class Throttling {
 public:
  /// Passes each record on, but for those about throttling. Records must come in order of time.
  void take(const Record& record, Callback<const Record&> visit);

 private:
  struct ThrottledThread {
    uint32_t thread;
    Nanos unsampled;
    std::optional<Nanos> throttled_since;
  };

  List<ThrottledThread> threads_;
  uint32_t warned_counters_ = 0;
};

}  // namespace kymo::sources
