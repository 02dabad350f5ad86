// Fills the cache in the background for a caller that must not wait for the disk, such as the window, which shows a
// coarser picture meanwhile.
#pragma once

#include <unordered_set>

#include "client/capture/executor/executor.hpp"

namespace kymo::capture {

/// The newest request goes first, and very old requests are dropped, since the view has moved on.
class Loader {
 public:
  /// `on_loaded` is called on a worker after each job.
  explicit Loader(std::function<void()> on_loaded);

  /// Does nothing when a job with that key is already waiting or running.
  void request(uint64_t key, Executor::Task job);

 private:
  class Claim;

  std::function<void()> on_loaded_;
  std::mutex mutex_;
  std::unordered_set<uint64_t> keys_;
  Executor executor_;  // declared last, since its tasks use the keys
};

}  // namespace kymo::capture
