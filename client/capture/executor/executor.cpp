#include "client/capture/executor/executor.hpp"

#include <cassert>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <system_error>

#include "common/base/cores.hpp"

namespace kymo::capture {
namespace {

constexpr unsigned kMostWorkers = 15;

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

Executor::~Executor() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Executor::start_thread() try {
  threads_.emplace_back([this] {
    for (std::unique_lock lock(mutex_); !is_stopping_;) {
      if (!run_one(lock)) posted_.wait(lock);
    }
  });
} catch (const std::system_error&) {
  most_threads_ = static_cast<unsigned>(threads_.size());
}

size_t Executor::post(Task task, Turn turn) {
  std::unique_lock lock(mutex_);
  turn == Turn::last ? tasks_.push_back(std::move(task)) : tasks_.push_front(std::move(task));
  if (threads_.size() < std::min<size_t>(most_threads_, unfinished())) start_thread();
  if (threads_.empty()) run_one(lock);
  const size_t count = unfinished();
  lock.unlock();
  posted_.notify_one();
  return count;
}

void Executor::trim(size_t most) {
  Task dropped;  // destroyed without the lock
  const std::lock_guard lock(mutex_);
  if (tasks_.size() <= most) return;
  dropped = std::move(tasks_.back());
  tasks_.pop_back();
}

bool Executor::run_one() {
  std::unique_lock lock(mutex_);
  return run_one(lock);
}

bool Executor::run_one(std::unique_lock<std::mutex>& lock) {
  if (tasks_.empty()) return false;
  Task task = std::move(tasks_.front());
  tasks_.pop_front();
  ++running_;
  lock.unlock();
  task();
  task = nullptr;
  lock.lock();
  --running_;
  if (awaited_ != nullptr && (*awaited_)(unfinished())) finished_.notify_one();
  return true;
}

void Executor::wait_until(const std::function<bool(size_t)>& is_enough) {
  std::unique_lock lock(mutex_);
  assert(awaited_ == nullptr);
  awaited_ = &is_enough;
  finished_.wait(lock, [&] { return is_enough(unfinished()); });
  awaited_ = nullptr;
}

}  // namespace kymo::capture
