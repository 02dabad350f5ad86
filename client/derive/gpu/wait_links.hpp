// Links each wait for a GPU to the work whose end let the thread go on. Recording and importing both use this.
#pragma once

#include <map>

#include "client/derive/correlation_context.hpp"

namespace kymo::derive {

/// That work is taken to be the last outermost GPU zone that ended during the wait.
class WaitLinks {
 public:
  struct Wait {
    CorrelationContext* context = nullptr;  // of the thread's stream
    TrackIndex thread{0};
    Nanos begin = 0;
    std::string name;
  };

  void add_wait(Nanos end, Wait wait);
  /// `error` is that of the track's clock.
  void add_work(TrackIndex track, Nanos end, Nanos error = 0);
  /// Writes the links of the waits that ended before `time`. All work that began before then must have been added.
  void link_until(Nanos time);

 private:
  static constexpr size_t kMostKept = 65536;

  std::multimap<Nanos, Wait> waits_;       // by their ends
  std::multimap<Nanos, TrackIndex> work_;  // by its end
  Nanos error_ = 0;
};

}  // namespace kymo::derive
