#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace kymo::capture {

/// KYMO_WORKERS, if that is set and makes sense.
std::optional<unsigned> chosen_workers();

/// How many workers a job may have beside its own thread: KYMO_WORKERS, or else a number that follows the cores.
/// A recording leaves most of them to the program.
unsigned workers_for_reading();
unsigned workers_for_recording();

/// Shares out one thread's work, and gives it the results in order. Workers start when there is first work for them.
class OrderedWorkPool {
 public:
  using Job = std::function<void()>;

  explicit OrderedWorkPool(unsigned workers) : workers_(workers) {}
  /// It waits for work that has begun, and drops the rest.
  ~OrderedWorkPool();
  OrderedWorkPool(const OrderedWorkPool&) = delete;
  OrderedWorkPool& operator=(const OrderedWorkPool&) = delete;

  [[nodiscard]] bool has_workers() const { return workers_ != 0; }

  /// `work`, which may be empty, runs on any thread. `then` runs after it and after all earlier ones, inside this or a
  /// later call of the owner's, and must not call the crew. Only a few for each worker are ever waiting.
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
  size_t claimed_ = 0;  // the first so many
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace kymo::capture
