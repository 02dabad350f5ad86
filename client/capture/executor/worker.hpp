// Runs jobs in order on one background thread, so that a producer and a consumer use two cores.
#pragma once

#include "client/capture/executor/executor.hpp"

namespace kymo::capture {

/// The first few jobs run on the caller's thread, so small work starts no thread.
class Worker {
 public:
  /// Fewer than `most_jobs` jobs are unfinished when `post` returns.
  explicit Worker(size_t most_jobs) : most_jobs_(most_jobs) {}
  ~Worker() { wait(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void post(Executor::Task job);
  /// Waits until all jobs are done. Only then may the caller touch the data that they use.
  void wait();

 private:
  size_t most_jobs_;
  size_t posted_ = 0;
  bool has_queued_job_ = false;  // a job has been queued since the last `wait`
  Executor executor_{1};
};

}  // namespace kymo::capture
