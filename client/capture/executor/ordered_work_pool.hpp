// Runs one owner thread's jobs in parallel, and gives the owner the results in the order of submission.
#pragma once

#include <atomic>

#include "client/capture/executor/executor.hpp"

namespace kymo::capture {

class OrderedWorkPool {
 public:
  using Job = Executor::Task;

  /// The destructor waits for the jobs that have begun, and drops the rest.
  explicit OrderedWorkPool(unsigned workers) : workers_(workers), executor_(workers) {}

  [[nodiscard]] bool has_workers() const { return workers_ != 0; }

  /// `work`, which may be empty, runs on any thread. `then` runs after `work` and after all earlier `then`s, on the
  /// owner's thread, inside this or a later call. `then` must not call the pool. At most a few jobs for each worker
  /// stay queued.
  void add(Job work, Job then);
  void finish() { settle(0); }

 private:
  struct Entry {
    Job work;
    Job then;
    std::atomic<bool> is_done = false;
  };

  void settle(size_t most_left);

  unsigned workers_;
  std::deque<Entry> entries_;
  Executor executor_;  // declared last, since its tasks use the entries
};

}  // namespace kymo::capture
