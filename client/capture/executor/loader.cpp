#include "client/capture/executor/loader.hpp"

#include <algorithm>
#include <memory>

namespace kymo::capture {

/// Frees a job's key, whether the job has run or was dropped.
class Loader::Claim {
 public:
  Claim(Loader& loader, uint64_t key) : loader_(loader), key_(key) {}
  ~Claim() {
    const std::lock_guard lock(loader_.mutex_);
    loader_.keys_.erase(key_);
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

 private:
  Loader& loader_;
  uint64_t key_;
};

Loader::Loader(std::function<void()> on_loaded)
    : on_loaded_(std::move(on_loaded)), executor_(std::max(workers_for_reading(), 1U)) {}

void Loader::request(uint64_t key, Executor::Task job) {
  constexpr size_t kMaxWaitingJobs = 4096;
  if (const std::lock_guard lock(mutex_); !keys_.insert(key).second) return;
  executor_.post(
      [this, job = std::move(job), claim = std::make_shared<Claim>(*this, key)]() mutable {
        job();
        claim.reset();
        on_loaded_();
      },
      Executor::Turn::first);
  executor_.trim(kMaxWaitingJobs);
}

}  // namespace kymo::capture
