#include "client/capture/storage/ordered_work_pool.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <system_error>

#include "common/base/cores.hpp"

namespace kymo::capture {
namespace {

constexpr unsigned kMostWorkers = 15;
constexpr size_t kTasksAThread = 4;

unsigned unless_chosen(unsigned workers) {
  return chosen_workers().value_or(std::min(workers, kMostWorkers));
}

}  // namespace

std::optional<unsigned> chosen_workers() {
  const char* text = std::getenv("KYMO_WORKERS");
  if (text == nullptr) return std::nullopt;
  unsigned workers = 0;
  const auto [end, error] = std::from_chars(text, text + std::strlen(text), workers);
  return error == std::errc() && *end == '\0' && workers <= kMostWorkers ? std::optional(workers) : std::nullopt;
}

unsigned workers_for_reading() {
  return unless_chosen(usable_cores() - 1);
}

unsigned workers_for_recording() {
  return unless_chosen(usable_cores() / 4);
}

OrderedWorkPool::~OrderedWorkPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  added_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void OrderedWorkPool::add(Job work, Job then) {
  // Only the owner changes the length of `tasks_`, so the owner may read the length without the lock.
  if (tasks_.empty() && (workers_ == 0 || !work)) {
    if (work) work();
    return then();
  }
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back({std::move(work), std::move(then)});
  }
  if (threads_.size() < std::min<size_t>(workers_, tasks_.size() - 1)) start_worker();
  added_.notify_one();
  settle(kTasksAThread * (workers_ + 1));
}

void OrderedWorkPool::start_worker() try {
  threads_.emplace_back([this] {
    for (std::unique_lock lock(mutex_); !stopping_;) {
      if (!work_on_one(lock)) added_.wait(lock);
    }
  });
} catch (const std::system_error&) {
  workers_ = static_cast<unsigned>(threads_.size());
}

bool OrderedWorkPool::work_on_one(std::unique_lock<std::mutex>& lock) {
  if (claimed_ == tasks_.size()) return false;
  Task& task = tasks_[claimed_++];
  lock.unlock();
  if (task.work) task.work();
  lock.lock();
  task.is_done = true;
  done_.notify_one();
  return true;
}

void OrderedWorkPool::settle(size_t most_left) {
  for (std::unique_lock lock(mutex_); !tasks_.empty();) {
    if (tasks_.front().is_done) {
      const Task task = std::move(tasks_.front());
      tasks_.pop_front();
      --claimed_;
      lock.unlock();
      task.then();
      lock.lock();
    } else if (tasks_.size() <= most_left) {
      return;
    } else if (!work_on_one(lock)) {
      done_.wait(lock);
    }
  }
}

}  // namespace kymo::capture
