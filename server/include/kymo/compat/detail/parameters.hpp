// Tracy's parameters. Kymo's are read by the program, so a thread waits for changes and calls the callback, as Tracy's
// own thread would. It starts when the program registers a callback.
#ifndef KYMO_COMPAT_PARAMETERS_HPP
#define KYMO_COMPAT_PARAMETERS_HPP

#include <pthread.h>
#include <signal.h>

#include <mutex>

#include "../../kymo.h"

// NOLINTBEGIN: the header is for C++11.

namespace kymo_detail {

class __attribute__((visibility("default"))) TracyParameters {
 public:
  using Callback = void (*)(void* data, uint32_t index, int32_t value);

  /// It has no destructor to run, so the thread may outlive main.
  static TracyParameters& all() {
    static TracyParameters parameters;
    return parameters;
  }

  void set_callback(Callback callback, void* data) {
    const std::lock_guard<std::mutex> lock(mutex_);
    callback_ = callback;
    data_ = data;
    if (has_thread_) return;
    sigset_t every, own;
    sigfillset(&every);
    pthread_sigmask(SIG_SETMASK, &every, &own);
    pthread_t thread;
    has_thread_ = pthread_create(&thread, nullptr, run, nullptr) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &own, nullptr);
  }

  void set_up(uint32_t index, const char* name, uint32_t kind, int32_t value) {
    const std::lock_guard<std::mutex> lock(mutex_);
    size_t slot = 0;
    while (slot != count_ && entries_[slot].index != index) ++slot;
    Entry entry{index, kymo_named_site(name, "")->name, kind, value, 0};
    entry.last = read(entry);
    if (slot == kMost) return;
    entries_[slot] = entry;
    if (slot == count_) ++count_;
  }

 private:
  enum { kMost = 256 };
  struct Entry {
    uint32_t index;
    const char* name;
    uint32_t kind;
    int32_t first;
    int64_t last;
  };

  static int64_t read(const Entry& entry) {
    return kymo_parameter(entry.name, entry.kind, entry.kind != KYMO_PARAMETER_TRIGGER ? entry.first : 0);
  }

  /// Returns false past the last parameter.
  bool pass_on_change(size_t slot) {
    std::unique_lock<std::mutex> lock(mutex_);
    if (slot == count_) return false;
    const Entry before = entries_[slot];
    const int64_t value = entries_[slot].last = read(before);
    const Callback callback = callback_;
    void* const data = data_;
    lock.unlock();
    const int64_t bounded = value < INT32_MIN ? INT32_MIN : value > INT32_MAX ? INT32_MAX : value;
    if (value != before.last && callback != nullptr)
      callback(data, before.index,
               before.kind == KYMO_PARAMETER_TRIGGER ? before.first : static_cast<int32_t>(bounded));
    return true;
  }

  /// It also reads them once a second, so that they are recorded when a recording starts late.
  static void* run(void* /*unused*/) {
    for (uint32_t seen = 0;;) {
      seen = kymo_parameter_wait(seen, 1000000000);
      for (size_t slot = 0; all().pass_on_change(slot);) ++slot;
    }
    return nullptr;
  }

  std::mutex mutex_;
  Callback callback_ = nullptr;
  void* data_ = nullptr;
  bool has_thread_ = false;
  size_t count_ = 0;
  Entry entries_[kMost] = {};
};

}  // namespace kymo_detail

// NOLINTEND

#endif
