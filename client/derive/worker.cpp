#include "client/derive/worker.hpp"

#include <utility>

namespace kymo::derive {

Worker::~Worker() {
  if (!thread_.joinable()) return;
  post([this] { is_over_ = true; });
  thread_.join();
}

void Worker::post(std::function<void()> job) {
  constexpr size_t kJobsAtOnce = 32;
  if (++posted_ <= kJobsAtOnce) return job();
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  has_queued_job_ = true;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return jobs_.size() < most_jobs_; });
  jobs_.push_back(std::move(job));
  changed_.notify_one();
}

void Worker::wait() {
  if (!std::exchange(has_queued_job_, false)) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return jobs_.empty(); });
}

void Worker::run() {
  for (std::unique_lock lock(mutex_); !is_over_;) {
    changed_.wait(lock, [this] { return !jobs_.empty(); });
    const std::function<void()>& job = jobs_.front();
    lock.unlock();
    job();
    lock.lock();
    jobs_.pop_front();
    // Waking the other thread for every job would cost more than some jobs do.
    if (jobs_.size() <= most_jobs_ / 2) changed_.notify_one();
  }
}

}  // namespace kymo::derive
