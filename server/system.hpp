// What the server needs of the system. It uses the C library alone, so that C programs can link it as it is, and so
// that running out of memory is a return value.
#pragma once

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <new>
#include <utility>

#include "common/bytes.hpp"
#include "common/plain.hpp"
#include "common/time.hpp"

namespace kymo::server {

/// Whether the program was built with ThreadSanitizer.
bool has_thread_sanitizer();
/// That cannot see the atomics of a library that was built without it, so it is told to pass over the server's thread.
void hide_from_thread_sanitizer(bool is_hidden);

/// Whether `evict_from_caches` may be called. Asking can be slow in a virtual machine, so keep the answer.
bool can_evict_from_caches();
void evict_from_caches(Bytes memory);

/// Stores before this reach memory before those after it, for a reader that looks once the process is dead.
inline void keep_store_order() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

/// A thread of the program holds one only under a Discretion, so a signal handler never finds it held by its own
/// thread.
class Mutex {
 public:
  void lock() {
    ++held;
    pthread_mutex_lock(&mutex_);
  }
  bool try_lock() {
    ++held;
    const bool has_it = pthread_mutex_trylock(&mutex_) == 0;
    held -= has_it ? 0 : 1;
    return has_it;
  }
  void unlock() {
    pthread_mutex_unlock(&mutex_);
    --held;
  }

  /// By the calling thread. Preloaded libraries trace neither these locks, nor what is done under them.
  static inline constinit thread_local uint32_t held __attribute__((tls_model("initial-exec"))) = 0;

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

class Lock {
 public:
  explicit Lock(Mutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  ~Lock() { mutex_.unlock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  Mutex& mutex_;
};

/// Lets threads wait for news without a lock, so with their signals open, or inside a handler. It keeps errno.
class Pulse {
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

/// Held by any call from the program that may take a lock or reach the system. It keeps errno, and defers thread
/// cancellation and signals: a handler might record, call exit or jump away.
class Discretion {
 public:
  Discretion();
  ~Discretion();
  Discretion(const Discretion&) = delete;
  Discretion& operator=(const Discretion&) = delete;

 private:
  int errno_;
  int cancel_state_ = 0;
  int cancel_type_ = 0;
  sigset_t signals_;
};

/// Starts a thread that has every signal blocked. Returns 0 or an errno.
int start_thread(pthread_t& thread, void* (*body)(void*), void* argument);

/// Constructs an object in pages of its own, or returns null.
template <typename T, typename... Arguments>
T* create(Arguments&&... arguments) {
  void* memory = map_memory(sizeof(T));
  return memory != nullptr ? new (memory) T(std::forward<Arguments>(arguments)...) : nullptr;
}

}  // namespace kymo::server
