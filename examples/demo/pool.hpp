#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace demo {

/// Worker threads that take jobs from one queue.
class Pool {
 public:
  explicit Pool(int workers);
  ~Pool();

  /// Calls `job(begin, end)` on the workers for slices of 0 to `count`, and waits for all of them.
  void for_slices(size_t count, size_t slices, const std::function<void(size_t, size_t)>& job);

 private:
  void work(int number);

  std::mutex mutex_;
  std::condition_variable has_jobs_;
  std::condition_variable is_idle_;
  std::deque<std::function<void()>> jobs_;
  size_t unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace demo
