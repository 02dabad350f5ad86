// A thread pool that returns results in the order of submission, and the choice of its size.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace kymo::capture {

/// The value of the environment variable KYMO_WORKERS, if it is set and valid.
std::optional<unsigned> chosen_workers();

/// How many workers a job may have beside its own thread: KYMO_WORKERS, or else a number based on the usable cores. A
/// recording leaves most cores to the profiled program.
unsigned workers_for_reading();
unsigned workers_for_recording();

/// Runs the jobs of one owner thread in parallel, and gives the owner the results in order. Workers start on demand.
class OrderedWorkPool {
 public:
  using Job = std::function<void()>;

  explicit OrderedWorkPool(unsigned workers) : workers_(workers) {}
  /// Waits for the jobs that have begun, and drops the rest.
  ~OrderedWorkPool();
  OrderedWorkPool(const OrderedWorkPool&) = delete;
  OrderedWorkPool& operator=(const OrderedWorkPool&) = delete;

  [[nodiscard]] bool has_workers() const { return workers_ != 0; }

  /// `work`, which may be empty, runs on any thread. `then` runs after `work` and after all earlier `then`s, on the
  /// owner's thread, inside this or a later call. `then` must not call the pool. At most a few tasks for each worker
  /// stay queued.
  void add(Job work, Job then);
  void finish() { settle(0); }

 private:
  struct Task {
    Job work;
    Job then;
    bool is_done = false;
  };

  void start_worker();
  void settle(size_t most_left);
  /// Returns false if all tasks have been claimed.
  bool work_on_one(std::unique_lock<std::mutex>& lock);

  unsigned workers_;
  std::mutex mutex_;
  std::condition_variable added_;
  std::condition_variable done_;
  std::deque<Task> tasks_;
  size_t claimed_ = 0;  // how many tasks at the front of `tasks_` have been started
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace kymo::capture
