#pragma once

#include <optional>
#include <unordered_map>

#include "client/namespaces.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

/// Where perf events are refused, compares each thread's CPU time in /proc with the weight of its samples. The time
/// that the samples have not covered is reported as a sample of `[unsampled]`, so that percentages refer to the true
/// total.
class CpuAccounts {
 public:
  /// For a thread that began before `earliest_start`, in the units of `process_start`, CPU time counts only from its
  /// first reading on.
  CpuAccounts(Nanos period, uint64_t earliest_start) : period_(period), earliest_start_(earliest_start) {}

  /// Reads the thread's CPU time. Call `take_sample` for its samples after this, and then `settle`.
  void read(uint32_t pid, uint32_t thread);
  /// Like `read`, with a given CPU time.
  void set_cpu_time(uint32_t pid, uint32_t thread, Nanos cpu_time);

  /// Returns the weight that a sample should have. With `counts_all`, the thread's timer counts all of its CPU time,
  /// and a sample after a long system call may weigh time that has been given to `[unsampled]` meanwhile.
  Nanos take_sample(uint32_t thread, Nanos weight, bool counts_all);

  /// Reports the CPU time that the thread's samples have missed, if it exceeds `tolerance`, which a later sample may
  /// yet cover.
  void settle(uint32_t thread, Nanos tolerance, Nanos time, Observe observe);
  /// Settles and removes the account of a thread that has ended.
  void close(uint32_t thread, Nanos time, Observe observe);

 private:
  struct Account {
    uint32_t pid = 0;
    std::optional<Nanos> cpu_time;
    Nanos missing = 0;    // below 0 while samples are ahead of the last reading
    Nanos unsampled = 0;  // since the last sample
  };

  Nanos period_;
  uint64_t earliest_start_;
  std::unordered_map<uint32_t, Account> accounts_;  // by thread id
};

}  // namespace kymo::record
