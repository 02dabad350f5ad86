#include "pool.hpp"

#include <string>

namespace demo {

Pool::Pool(int workers) {
  for (int number = 1; number <= workers; ++number) threads_.emplace_back([this, number] { work(number); });
}

Pool::~Pool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_jobs_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Pool::for_slices(size_t count, size_t slices, const std::function<void(size_t, size_t)>& job) {
  std::unique_lock lock(mutex_);
  for (size_t slice = 0; slice < slices; ++slice) {
    const uint64_t id = ++posted_;
    KYMO_FLOW_BEGIN("job", id);
    jobs_.emplace_back([=, &job] {
      KYMO_ZONE("job");
      KYMO_FLOW_END("job", id);
      job(count * slice / slices, count * (slice + 1) / slices);
    });
  }
  unfinished_ += slices;
  has_jobs_.notify_all();
  KYMO_ZONE_COLORED("wait for workers", 0x6b7280);
  is_idle_.wait(lock, [&] { return unfinished_ == 0; });
}

void Pool::work(int number) {
  kymo_thread_name(("worker " + std::to_string(number)).c_str());
  std::unique_lock lock(mutex_);
  for (;;) {
    has_jobs_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    lock.lock();
    if (--unfinished_ == 0) is_idle_.notify_one();
  }
}

}  // namespace demo
