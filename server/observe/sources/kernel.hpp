#pragma once

#include "server/observe/sources/events.hpp"
#include "server/observe/sources/kernel_functions.hpp"
#include "server/observe/sources/throttling.hpp"

namespace kymo::sources {

/// The perf events that write records: threads and their switches, samples, wake-ups and interrupts.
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
  /// The samples include the kernel's code, with its call chains, if `may_sample_kernel`.
  int sample(const Subject& subject, Counter counter, uint32_t rate, Stacks stacks, size_t ring_bytes);
  /// Opens the tracepoints on every core. Their samples have kTracepoint as their code.
  int trace(std::span<const uint64_t> tracepoints, size_t ring_bytes);

  /// Opens the tracepoints of wake-ups, whose samples have these codes:
  ///   kAllWakeups  `waking` on all cores
  ///   kWakeups     `waking` for the subject's threads outside interrupts, with the innermost kernel frames
  ///   kPackets     `packet` for the subject's threads, unless it is 0
  int trace_wakeups(const Subject& subject, uint64_t waking, uint64_t packet, size_t ring_bytes);
  /// Keeps the kernel from swapping the events of the subject's threads with those of the children that they start from
  /// now on. A short child would otherwise take its parent's half-finished sampling period to its end.
  void separate(const Subject& subject);
  /// Opens the events of threads, samples and wake-ups for further threads.
  void add_threads(const Subject& subject);

  /// Samples the CPU clock for all that runs on the core, or else again for the subject's threads there. Returns false
  /// if that is refused.
  bool sample_whole_core(uint32_t core, bool is_whole);

  void stop_sampling();
  void trace_packets(bool is_on) const { sets_[kPackets].set_enabled(is_on); }
  void stop_all_wakeups() {
    sets_[kAllWakeups].close();
    sets_[kPackets].close();
  }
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
  static constexpr uint32_t kWakeups = kThreads + 3;
  static constexpr uint32_t kAllWakeups = kThreads + 4;
  static constexpr uint32_t kPackets = kThreads + 5;

  KernelFunctions functions;

 private:
  int open_rings(uint32_t code, const perf_event_attr& event, const Subject& subject, size_t ring_bytes);

  int attach(uint32_t code, const perf_event_attr& event, const Subject& subject);

  std::array<EventSet, kPackets + 1> sets_;
  std::array<perf_event_attr, kPackets + 1> events_{};  // as `attach` was given them
  EventSet separators_;
  int waker_ = -1;
  List<RecordRing> rings_;
  RecordOrder order_;
  Throttling throttling_;
};

/// Whether this process may sample the kernel's code. Call this only where perf events are known to be allowed.
bool may_sample_kernel();

/// Puts the user's part of a call chain into `room` as an observation has it, and returns how many frames that is.
size_t put_user_frames(std::span<const uint64_t> chain, std::span<uint64_t> room);

}  // namespace kymo::sources
