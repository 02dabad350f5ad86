// Finds out who woke a thread, from the kernel's tracepoint sched_waking. That needs privileges.
#pragma once

#include <unordered_set>

#include "client/record/observe/process_tree.hpp"
#include "server/observe/sources/kernel.hpp"

namespace kymo::record {

/// The kernel gives a thread's event both the wake-ups that the thread causes and those that it gets, so nothing is
/// observed of other programs.
class Wakeups {
 public:
  /// Returns false where wake-ups cannot be recorded.
  bool start(sources::Kernel& kernel, const sources::Subject& subject, size_t ring_bytes);

  /// Follows the threads' switches. Must be given all observations.
  void take(const Observation& observation);
  /// Turns a sample of the tracepoint into `woken`, if it is about one of the tree's threads.
  void translate(const sources::Record& record, const ProcessTree& tree, sources::KernelFunctions& functions,
                 Observe observe);

 private:
  size_t thread_offset_ = 0;
  std::unordered_set<uint32_t> woken_;  // a wake-up between two observed threads comes twice
};

}  // namespace kymo::record
