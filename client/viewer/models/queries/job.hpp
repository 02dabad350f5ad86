// Background jobs with progress and cancellation.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "client/capture/executor/executor.hpp"
#include "client/capture/storage/open.hpp"
#include "client/namespaces.hpp"

namespace kymo::viewer {

/// Work that takes longer than this shows its progress.
constexpr Nanos kBlink = 150 * kMillisecond;

/// Work on a thread of its own, so that the window never waits. Destroying it cancels the work and waits for that.
template <typename T>
class Job {
 public:
  /// `wake` is called on that thread when there is progress, and at the end.
  Job(std::function<T(const OnProgress&)> work, std::function<void()> wake) {
    executor_.post([this, work = std::move(work), wake = std::move(wake)] {
      result_.emplace(work([&](double done) {
        progress_ = done;
        if (now() >= next_wake_) {
          next_wake_ = now() + kWakeInterval;
          wake();
        }
        return !cancelled_;
      }));
      done_ = true;
      wake();
    });
  }

  ~Job() {
    cancel();
    executor_.wait_for_all();
  }

  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  void cancel() { cancelled_ = true; }
  [[nodiscard]] bool is_cancelled() const { return cancelled_; }
  [[nodiscard]] double progress() const { return progress_; }
  [[nodiscard]] bool is_slow() const { return now() - start_ >= kBlink; }
  /// Null until it is done.
  T* result() { return done_ ? &*result_ : nullptr; }

 private:
  static constexpr Nanos kWakeInterval = 50 * kMillisecond;

  Nanos start_ = now();
  Nanos next_wake_ = now() + kWakeInterval;
  std::optional<T> result_;
  std::atomic<double> progress_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> done_ = false;
  Executor executor_{1};
};

/// A job that has taken long enough to be shown.
struct JobProgress {
  const char* title;
  double done;  // from 0 to 1
};

/// Nothing if there is no job, or if it has only just started.
template <typename T>
std::optional<JobProgress> progress_of(const char* title, const std::unique_ptr<Job<T>>& job) {
  if (job == nullptr || !job->is_slow()) return std::nullopt;
  return JobProgress{title, job->progress()};
}

}  // namespace kymo::viewer
