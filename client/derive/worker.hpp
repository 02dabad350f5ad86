#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "client/namespaces.hpp"

namespace kymo::derive {

/// Does jobs in their order on a second core. The first few are done at once, so that small work starts no thread.
class Worker {
 public:
  /// So many jobs may be posted and not yet done.
  explicit Worker(size_t most_jobs) : most_jobs_(most_jobs) {}
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void post(std::function<void()> job);
  /// Until all are done. Only then may the caller touch what they do.
  void wait();

 private:
  void run();

  size_t most_jobs_;
  size_t posted_ = 0;
  bool has_news_ = false;  // since the last `wait`
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;  // the first stays while it is being done
  bool is_over_ = false;
  std::thread thread_;
};

}  // namespace kymo::derive
