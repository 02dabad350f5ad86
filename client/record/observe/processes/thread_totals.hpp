#pragma once

#include <unordered_map>
#include <unordered_set>

#include "client/namespaces.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

/// Where perf events are refused, observes each thread's exact totals from /proc. The client makes schedules of them,
/// and books what samples have not covered.
class ThreadTotals {
 public:
  /// The thread is older than the recording, so its totals count only from their first reading on.
  void note_old(uint32_t thread) { old_.insert(thread); }
  /// Must be given all observations.
  void take(const Observation& observation);

  /// Observes the thread's totals if they have changed, or with `is_last` in any case.
  void poll(int pid, int thread, uint32_t code, bool is_last, Observe observe);
  /// Has the next `poll` observe each thread again.
  void repeat() { times_.clear(); }

  /// Observes, as a process of its own, the part of `total` that no thread's reading had: processes that ended between
  /// two readings without a word from the sampler library, and the kernel's work after an exit.
  void observe_rest(Nanos total, Nanos time, Observe observe) const;

 private:
  std::unordered_set<uint32_t> old_;
  // By thread id.
  std::unordered_map<uint32_t, sources::ThreadTimes> times_;
  std::unordered_map<uint32_t, Nanos> running_;
  Nanos sum_ = 0;  // of all threads' last running times
};

}  // namespace kymo::record
