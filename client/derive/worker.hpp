#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "client/namespaces.hpp"

namespace kymo::derive {

/// Runs jobs in order on a background thread. The first few run on the caller's thread, so small work starts no thread.
class Worker {
 public:
  /// `post` blocks while `most_jobs` jobs are unfinished.
  explicit Worker(size_t most_jobs) : most_jobs_(most_jobs) {}
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void post(std::function<void()> job);
  /// Waits until all jobs are done. Only then may the caller touch the data that they use.
  void wait();

 private:
  void run();

  size_t most_jobs_;
  size_t posted_ = 0;
  bool has_queued_job_ = false;  // a job has been queued since the last `wait`
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;  // the first stays in the queue while it runs
  bool is_over_ = false;
  std::thread thread_;
};

}  // namespace kymo::derive
