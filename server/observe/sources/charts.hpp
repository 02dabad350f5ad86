#pragma once

#include "server/observe/sources/events.hpp"

namespace kymo::sources {

/// The source of the charts: reads the system's counters periodically, and observes each one's mean since the previous
/// reading.
class Charts {
 public:
  /// The kernel counts the cores' time in steps of 10 ms, so a shorter interval would show only noise.
  static constexpr Nanos kInterval = 100 * kMillisecond;

  /// The charts that need no perf events.
  static constexpr uint32_t kFromFiles =
      bit_of(Chart::cpu) | bit_of(Chart::memory) | bit_of(Chart::faults) | bit_of(Chart::io);

  /// Each requested chart that is unavailable gets a note. `switches` is 0, or the errno that explains why context
  /// switches will not be counted.
  void start(const ObserveOptions& observe_options, const Subject& subject, int switches, Observe observe);
  void stop();
  void abandon();

  void count_switch(uint32_t core);
  [[nodiscard]] Nanos due() const { return charts_ != 0 ? last_time_ + kInterval : kEndOfTime; }
  /// Memory, faults and I/O are the sums of those processes.
  void read(std::span<const int> pids, Observe observe);

 private:
  static constexpr size_t kGauges = static_cast<size_t>(Gauge::branch_misses) + 1;

  struct Slot {
    uint64_t total = 0;
    int64_t value = -1;
  };
  struct Reading {
    Nanos time;
    Observe observe;
  };

  Slot& slot(Gauge gauge, uint32_t core);
  void set(const Reading& reading, Gauge gauge, uint32_t core, int64_t value);
  void set_rate(const Reading& reading, Gauge gauge, uint32_t core, uint64_t total);
  void set_rates(const Reading& reading, Gauge gauge, const List<uint64_t>& totals);
  void read_cores(const Reading& reading);
  /// Observes the processes' rates of faults and I/O, and returns their resident bytes.
  int64_t read_processes(const Reading& reading, std::span<const int> pids);

  uint32_t charts_ = 0;
  Nanos last_time_ = kStartOfTime;
  List<Slot> slots_;
  List<uint64_t> switches_;  // by core
  List<uint64_t> counts_;
  List<std::array<uint64_t, 3>> ticks_;  // by core, then for the machine: total, idle and kernel ticks
  std::array<EventSet, 4> hardware_;
};

}  // namespace kymo::sources
