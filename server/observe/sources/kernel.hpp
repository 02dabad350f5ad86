#pragma once

#include "server/observe/sources/events.hpp"
#include "server/observe/sources/throttling.hpp"

namespace kymo::sources {

/// The perf events that write records: threads and their switches, samples, and interrupts.
class Kernel {
 public:
  /// How a sample's stack is taken: the kernel follows frame pointers, or copies it for `unwind` to work on.
  enum class Stacks { followed, copied };

  Kernel() = default;
  ~Kernel() { close(); }
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  // These return 0 or an errno.
  /// Takes the least locked memory that `watch_threads` needs, so that `sample` can be given the rest: the size of a
  /// sample ring limits how much of a stack can be copied.
  int reserve_thread_rings(const Subject& subject);
  /// Records the starts, names, ends and context switches of threads, and the code that they map.
  int watch_threads(const Subject& subject, size_t ring_bytes);
  /// As `watch_threads`, without the code, for all that runs on the machine.
  int watch_machine(size_t ring_bytes);
  int sample(const Subject& subject, Counter counter, uint32_t rate, Stacks stacks, size_t ring_bytes);
  /// Opens the tracepoints on every core. Their samples have kTracepoint as their code.
  int trace(std::span<const uint64_t> tracepoints, size_t ring_bytes);

  void stop_sampling();
  void close();
  /// Closes the inherited descriptors, in a forked child.
  void abandon();

  /// It turns readable when a ring is filling up. -1 while there is none.
  [[nodiscard]] int descriptor() const { return waker_; }
  [[nodiscard]] size_t descriptors() const;
  void drain(Nanos until, Callback<const Record&> visit);

  // The codes of rings that are not a Counter's.
  static constexpr uint32_t kThreads = kCounterNames.size();
  static constexpr uint32_t kMachine = kThreads + 1;
  static constexpr uint32_t kTracepoint = kThreads + 2;

 private:
  int open_rings(uint32_t code, const perf_event_attr& event, const Subject& subject, size_t ring_bytes);

  std::array<EventSet, kTracepoint + 1> sets_;
  int waker_ = -1;
  List<RecordRing> rings_;
  RecordOrder order_;
  Throttling throttling_;
};

/// Converts a call chain from the kernel to the addresses of an observation, which are put in `room`.
std::span<const uint64_t> addresses_of(std::span<const uint64_t> chain, std::array<uint64_t, kMaxSampleDepth>& room);

}  // namespace kymo::sources
