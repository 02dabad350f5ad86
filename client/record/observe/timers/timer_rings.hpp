// The client's side of the shared-memory rings into which libkymo-sampler.so writes its samples.
#pragma once

#include <functional>

#include "client/record/observe/processes/namespace_ids.hpp"
#include "server/observe/sources/sample_ring.hpp"

namespace kymo::record {

/// Supplies the rings of the processes that have loaded libkymo-sampler.so.
struct RingSource {
  sources::TimerSamples samples{};
  int descriptor = -1;  // becomes readable when `admit` should be called
  /// Calls its argument with the pid and the memfd of each new ring. It never waits, and closes the memfd afterwards.
  std::function<void(Callback<uint32_t, int>)> admit;
};

/// Reads the samples that a launched program's processes take of themselves, with CPU timers.
class TimerRings {
 public:
  using Clock = sources::cpu_timers::Clock;

  explicit TimerRings(RingSource source) : source_(std::move(source)) {}
  ~TimerRings();
  TimerRings(const TimerRings&) = delete;
  TimerRings& operator=(const TimerRings&) = delete;

  [[nodiscard]] int descriptor() const { return source_.descriptor; }
  [[nodiscard]] sources::TimerSamples samples() const { return source_.samples; }
  [[nodiscard]] bool empty() const { return rings_.empty(); }

  /// Admits new rings, and visits the records of all, with the ids of this PID namespace. A ring's first record names
  /// its process.
  void drain(Callback<const sources::Record&> visit);
  /// Unmaps the rings of processes that had ended by `time`.
  void keep_only(Nanos time, const std::function<bool(uint32_t pid)>& is_alive);
  /// Finds the processes that have begun to use io_uring in a way that the library could not see, and limits their
  /// timers to a clock that is harmless with io_uring.
  void detect_io_uring();
  /// Tells every process to delete its timers, including processes that connect later.
  void stop();
  /// The same, for one process. It also lets a crashed process die.
  void stop(uint32_t pid);

  /// What the process's timers count.
  [[nodiscard]] Clock clock_of(uint32_t pid) const;

 private:
  struct Ring {
    uint32_t pid;
    sources::SampleRing shared;
    Nanos admitted = 0;
    std::optional<NamespaceIds> ids;
  };

  void add(uint32_t pid, int file, Callback<const sources::Record&> visit);
  void drain(Ring& ring, Callback<const sources::Record&> visit);
  void remove(std::map<uint32_t, Ring>::iterator ring);

  RingSource source_;
  std::map<uint32_t, Ring> rings_;  // by pid
  Storage<uint8_t> copy_;
  bool is_stopped_ = false;
};

}  // namespace kymo::record
