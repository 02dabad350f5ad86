// Finds out who woke a thread, from the kernel's tracepoint sched_waking. That needs privileges.
#pragma once

#include <unordered_set>

#include "client/record/observe/processes/process_tree.hpp"
#include "server/observe/sources/kernel.hpp"

namespace kymo::record {

/// The program's threads report the wake-ups that they cause directly, with call chains that say how. All others come
/// from a cheaper event for the whole machine, of which nothing else is kept. An interrupt only borrows the thread that
/// it finds running, so that thread is not the waker. The exception is the soft interrupt in which a thread delivers a
/// packet that it has just sent to its own machine.
class Wakeups {
 public:
  /// Returns false where wake-ups cannot be recorded.
  bool start(sources::Kernel& kernel, const sources::Subject& subject, size_t ring_bytes);

  /// Whether a ring with this code is one of those that `start` has opened.
  static bool has_ring(uint32_t code) { return code >= sources::Kernel::kWakeups; }

  /// Follows the threads' switches. Must be given all observations.
  void take(const Observation& observation);
  /// Turns a sample of the tracepoint into `woken`, if it is about one of the tree's threads, and a loss into a note.
  void translate(const sources::Record& record, const ProcessTree& tree, sources::KernelFunctions& functions,
                 Observe observe);
  /// Gives up the whole machine's wake-ups if there are too many to read. With `may_miss_arrows`, also stops tracing
  /// packets while they all go to other programs, which saves a busy server 5 % of its time.
  void limit_load(sources::Kernel& kernel, Nanos time, bool may_miss_arrows, Observe observe);

 private:
  const char* means_of(const sources::Record& record, bool has_own_waker, sources::KernelFunctions& functions) const;

  size_t thread_offset_ = 0;
  std::unordered_map<uint32_t, std::pair<uint32_t, Nanos>> packets_;  // by core: the last one's sender and time
  std::unordered_set<uint32_t> woken_;                                // a wake-up may be reported twice
  // Threads that have died in the last second or two. Their own events are closed before their last wake-ups.
  std::array<std::unordered_set<uint32_t>, 2> exiting_;
  Nanos exiting_since_ = 0;
  uint64_t useless_packets_ = 0;  // since a soft interrupt last went from one of the threads to another
  bool traces_packets_ = true;
  uint64_t foreign_wakeups_ = 0;
  Nanos counted_since_ = 0;
  bool has_noted_loss_ = false;
};

}  // namespace kymo::record
