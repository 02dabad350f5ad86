#include "client/capture/executor/ordered_work_pool.hpp"

namespace kymo::capture {

void OrderedWorkPool::add(Job work, Job then) {
  constexpr size_t kJobsPerThread = 4;
  if (entries_.empty() && (workers_ == 0 || !work)) {
    if (work) work();
    return then();
  }
  Entry& entry = entries_.emplace_back();
  entry.is_done = !work;
  entry.work = std::move(work);
  entry.then = std::move(then);
  if (!entry.is_done) {
    executor_.post([&entry] {
      entry.work();
      entry.is_done = true;
    });
  }
  settle(kJobsPerThread * (workers_ + 1));
}

void OrderedWorkPool::settle(size_t most_left) {
  while (!entries_.empty()) {
    Entry& first = entries_.front();
    if (first.is_done) {
      first.then();
      entries_.pop_front();
    } else if (entries_.size() <= most_left) {
      return;
    } else if (!executor_.run_one()) {
      executor_.wait_until([&](size_t /*unfinished*/) { return first.is_done.load(); });
    }
  }
}

}  // namespace kymo::capture
