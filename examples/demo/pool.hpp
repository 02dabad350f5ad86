#pragma once

#include <deque>
#include <functional>
#include <kymo/locks.hpp>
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

  kymo::Mutex mutex_{"job queue"};
  kymo::ConditionVariable has_jobs_{"has jobs"};
  kymo::ConditionVariable is_idle_{"jobs done"};
  std::deque<std::function<void()>> jobs_;
  uint64_t posted_ = 0;
  size_t unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace demo
