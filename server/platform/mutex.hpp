// The server's lock.
#pragma once

#include <atomic>
#include <cstdint>

namespace kymo::server {

/// A mutex with priority inheritance: while a real-time thread wants it, its holder runs at that thread's priority.
/// The C library's would need a call to set it up, and could not be unlocked in a forked child. This one is free when
/// it is all zeros.
///
/// A thread of the program holds one only under a SignalGuard, so a signal handler never finds it held by its own
/// thread.
class Mutex {
 public:
  void lock();
  bool try_lock();
  void unlock();

  /// How many of these mutexes the calling thread holds. Preloaded libraries trace nothing that is done under these
  /// locks.
  static inline constinit thread_local uint32_t held __attribute__((tls_model("initial-exec"))) = 0;

 private:
  bool try_take(uint32_t thread);

  std::atomic<uint32_t> holder_ = 0;  // a thread's id, as futex(2) has it for FUTEX_LOCK_PI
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

/// Lends a waiting thread's priority to a worker until that has finished one task. It is only an aid to scheduling: the
/// waiter must still check that the task is done.
class PriorityBoost {
 public:
  /// Call this before the task starts.
  void reset() { worker_ = 0; }
  /// Blocks until the worker, whose id this is, has called `restore`.
  void boost(int worker);
  /// Called by the worker once the task is done.
  void restore();

 private:
  std::atomic<uint32_t> worker_ = 0;
};

}  // namespace kymo::server
