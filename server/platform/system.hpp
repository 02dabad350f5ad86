// What the server needs of the system. It uses the C library alone, so that C programs can link it as it is, and so
// that running out of memory is a return value.
#pragma once

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <new>
#include <utility>

#include "common/base/bytes.hpp"
#include "common/base/plain.hpp"
#include "common/base/time.hpp"
#include "server/platform/features.hpp"
#include "server/platform/mutex.hpp"
#include "server/platform/threads.hpp"

namespace kymo::server {

/// Whether the program was built with ThreadSanitizer.
bool has_thread_sanitizer();
/// ThreadSanitizer cannot see the atomics of a library that was built without it, so it is told to ignore the server's
/// thread.
void hide_from_thread_sanitizer(bool is_hidden);

/// Whether `evict_from_caches` may be called. Asking can be slow in a virtual machine, so keep the answer.
bool can_evict_from_caches();
void evict_from_caches(Bytes memory);

/// Stores before this reach memory before those after it, for a reader that looks once the process is dead.
inline void keep_store_order() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

/// Lets threads wait for a condition without a lock, so that they can wait with signals unblocked, or inside a signal
/// handler. It keeps errno.
class Notifier {
 public:
  void send();

  /// Returns false if `is_done()` is not true by the deadline.
  template <typename IsDone>
  bool wait_until(IsDone is_done, Nanos deadline = kEndOfTime) {
    for (;;) {
      const uint32_t seen = count_;
      if (is_done()) return true;
      if (now() >= deadline) return false;
      sleep(seen, deadline);
    }
  }

 private:
  void sleep(uint32_t seen, Nanos deadline);

  std::atomic<uint32_t> count_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;
};

/// Sleeps, with no system call but futex.
inline void nap(Nanos length) {
  Notifier().wait_until([] { return false; }, now() + length);
}

/// Held by any call from the program that may take a lock or reach the system. It keeps errno, and defers thread
/// cancellation and signals: a handler might record, call exit or jump away.
class SignalGuard {
 public:
  SignalGuard();
  ~SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;

 private:
  int errno_;
  bool has_blocked_signals_ = may_use(Feature::recording);
  int cancel_state_ = 0;
  int cancel_type_ = 0;
  sigset_t signals_;
};

/// Use this within a SignalGuard. A write that fails raises SIGPIPE or SIGXFSZ, which would kill the program once its
/// signals are unblocked. This guard discards those that were raised meanwhile.
class WriteSignalGuard {
 public:
  WriteSignalGuard();
  ~WriteSignalGuard();
  WriteSignalGuard(const WriteSignalGuard&) = delete;
  WriteSignalGuard& operator=(const WriteSignalGuard&) = delete;

 private:
  sigset_t were_pending_{};
};

/// Constructs an object in pages of its own, or returns null.
template <typename T, typename... Arguments>
T* create(Arguments&&... arguments) {
  void* memory = map_memory(sizeof(T));
  return memory != nullptr ? new (memory) T(std::forward<Arguments>(arguments)...) : nullptr;
}

}  // namespace kymo::server
