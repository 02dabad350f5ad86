#include "client/capture/storage/loader.hpp"

#include <algorithm>

#include "client/capture/storage/ordered_work_pool.hpp"

namespace kymo::capture {

Loader::Loader(std::function<void()> on_loaded) : on_loaded_(std::move(on_loaded)) {
  const unsigned count = std::max(workers_for_reading(), 1U);
  for (unsigned index = 0; index < count; ++index) workers_.emplace_back([this] { work(); });
}

Loader::~Loader() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Loader::request(uint64_t key, std::function<void()> job) {
  constexpr size_t kMaxWaitingJobs = 4096;
  const std::lock_guard lock(mutex_);
  if (!keys_.insert(key).second) return;
  jobs_.emplace_back(key, std::move(job));
  if (jobs_.size() > kMaxWaitingJobs) {
    keys_.erase(jobs_.front().first);
    jobs_.pop_front();
  }
  changed_.notify_one();
}

void Loader::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const auto [key, job] = std::move(jobs_.back());
    jobs_.pop_back();
    lock.unlock();
    job();
    lock.lock();
    keys_.erase(key);
    lock.unlock();
    on_loaded_();
    lock.lock();
  }
}

}  // namespace kymo::capture
