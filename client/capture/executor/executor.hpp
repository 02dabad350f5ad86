// The client's one way to run tasks in the background. Worker, OrderedWorkPool, Loader and the viewer's Job each add a
// policy to it: who waits, and in which order the results come.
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

/// A queue of tasks, and threads that start when there is work for them. Only one thread at a time may wait.
class Executor {
 public:
  using Task = std::function<void()>;
  enum class Turn : bool { last, first };

  explicit Executor(unsigned most_threads) : most_threads_(most_threads) {}
  /// Waits for the tasks that have begun, and drops the rest.
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Queues the task, and returns how many are unfinished. Where no thread can be started, runs the task at once.
  size_t post(Task task, Turn turn = Turn::last);
  /// Drops the last task of the queue, if more than `most` are waiting.
  void trim(size_t most);
  /// Runs the next task on the calling thread. Returns false if none is waiting.
  bool run_one();

  /// Waits until `is_enough` is true of the number of unfinished tasks. It is asked again after each task, on that
  /// task's thread, so the waiter is woken only once.
  void wait_until(const std::function<bool(size_t)>& is_enough);
  void wait_for_all() {
    wait_until([](size_t unfinished) { return unfinished == 0; });
  }

 private:
  void start_thread();
  bool run_one(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] size_t unfinished() const { return tasks_.size() + running_; }

  unsigned most_threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::deque<Task> tasks_;
  size_t running_ = 0;
  const std::function<bool(size_t)>* awaited_ = nullptr;
  bool is_stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace kymo::capture
