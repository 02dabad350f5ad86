#include "client/capture/executor/worker.hpp"

#include <utility>

namespace kymo::capture {

void Worker::post(Executor::Task job) {
  constexpr size_t kJobsAtOnce = 32;
  if (++posted_ <= kJobsAtOnce) return job();
  has_queued_job_ = true;
  // Being woken after every job would cost more than some jobs do.
  if (executor_.post(std::move(job)) >= most_jobs_)
    executor_.wait_until([this](size_t unfinished) { return unfinished <= most_jobs_ / 2; });
}

void Worker::wait() {
  if (std::exchange(has_queued_job_, false)) executor_.wait_for_all();
}

}  // namespace kymo::capture
