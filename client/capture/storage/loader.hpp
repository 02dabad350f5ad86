#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <vector>

namespace kymo::capture {

/// Worker threads that fill the cache for a caller that must not wait for the disk, such as the window, which shows a
/// coarser picture meanwhile. The newest request goes first, and very old requests are dropped, since the view has
/// moved on.
class Loader {
 public:
  /// `on_loaded` is called on a worker after each job.
  explicit Loader(std::function<void()> on_loaded);
  ~Loader();

  /// Does nothing when a job with that key is already waiting or running.
  void request(uint64_t key, std::function<void()> job);

 private:
  void work();

  std::function<void()> on_loaded_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<uint64_t, std::function<void()>>> jobs_;
  std::unordered_set<uint64_t> keys_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace kymo::capture
