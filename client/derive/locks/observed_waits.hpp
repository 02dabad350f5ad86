// Writes the waits for a lock that was recognised from outside, such as Python's GIL, as tracks of that lock. Who holds
// the lock is not known. A wait is the whole time for which its thread was blocked.
#pragma once

#include "client/derive/scheduling/scheduler.hpp"

namespace kymo::derive {

class ObservedWaits {
 public:
  ObservedWaits(TrackWriter& writer, Scheduler& scheduler) : writer_(writer), scheduler_(scheduler) {}

  /// Must be given all observations.
  void take(const Observation& observation);
  /// Leaves all waits unfinished, because nothing is known from `time` on.
  void forget(Nanos time);
  /// Says how much time the waiting threads spent in waits that were too short to be looked at.
  void finish();

 private:
  struct Lock {
    uint32_t head = 0;
    uint32_t site = 0;
    uint32_t waiters = 0;
    Nanos seen = 0;
    Nanos unknown = 0;
  };
  struct Thread {
    Nanos blocked_since = kEndOfTime;
    Lock* lock = nullptr;  // that `row` is of
    uint32_t row = 0;
    bool is_waiting = false;
  };

  void begin_wait(Thread& thread, const Observation& observation);
  void end_wait(Thread& thread, Nanos time, bool is_known);

  TrackWriter& writer_;
  Scheduler& scheduler_;
  std::map<std::pair<uint32_t, std::string>, Lock> locks_;  // by the process's track, and name
  std::unordered_map<uint32_t, Thread> threads_;            // by id
  uint32_t contended_site_ = 0;
  Nanos period_ = kMillisecond;
};

}  // namespace kymo::derive
