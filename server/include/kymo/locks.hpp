// Mutexes and condition variables that record who holds them and who waits. They stand in for the standard ones:
//
//     kymo::Mutex mutex{"queue"};
//     kymo::ConditionVariable has_work{"has work"};
//
//     std::unique_lock<kymo::Mutex> lock(mutex);
//     has_work.wait(lock, [&] { return !queue.empty(); });
//
// A name must last until the first use. With KYMO_DISABLE nothing is left but the plain object.
#ifndef KYMO_LOCKS_HPP
#define KYMO_LOCKS_HPP

#include <chrono>
#include <condition_variable>
#include <mutex>
#if __cplusplus >= 201703L
#include <shared_mutex>
#endif

#include "kymo.hpp"

namespace kymo_detail {

#ifdef KYMO_DISABLE

struct Trace {
  constexpr Trace(const char* /*name*/, const char* /*kind*/) {}
  void step(uint32_t /*step*/) {}
  void wait(uint32_t /*flags*/) {}
  void waited() {}
  void notify() {}
  static constexpr bool kIsOn = false;
};

#else

class Trace {
 public:
  constexpr Trace(const char* name, const char* kind) : name_(name), kind_(kind) {}
  __attribute__((always_inline)) void step(uint32_t step) { kymo_lock_(site(), this, step); }
  void wait(uint32_t flags) { kymo_lock_wait(site(), this, flags); }
  static void waited() { kymo_lock_waited(); }
  void notify() { kymo_lock_notify(site(), this); }
  static constexpr bool kIsOn = true;

 private:
  kymo_site* site() {
    kymo_site* known = __atomic_load_n(&site_, __ATOMIC_ACQUIRE);
    if (__builtin_expect(known == nullptr, 0))
      __atomic_store_n(&site_, known = kymo_named_site(name_, kind_), __ATOMIC_RELEASE);
    return known;
  }

  const char* name_;
  const char* kind_;
  kymo_site* site_ = nullptr;
};

#endif

}  // namespace kymo_detail

namespace kymo {

/// For any mutex with try_lock. It has the shared and timed members that `Plain` has.
template <typename Plain>
class Traced : private kymo_detail::Trace {
 public:
  constexpr explicit Traced(const char* name) : Trace(name, "mutex"), plain_() {}

  void lock() {
    if (!kIsOn || !plain_.try_lock()) {
      wait(0);
      plain_.lock();
      waited();
    }
    step(KYMO_ACQUIRE);
  }
  bool try_lock() { return took(plain_.try_lock(), KYMO_ACQUIRE); }
  template <typename Time>
  bool try_lock_until(const Time& time) {
    if (try_lock()) return true;
    wait(KYMO_WAIT_TIMED);
    return took_late(plain_.try_lock_until(time), KYMO_ACQUIRE);
  }
  template <typename Duration>
  bool try_lock_for(const Duration& duration) {
    return try_lock_until(std::chrono::steady_clock::now() + duration);
  }
  void unlock() {
    step(KYMO_RELEASE);
    plain_.unlock();
  }

  void lock_shared() {
    if (!kIsOn || !plain_.try_lock_shared()) {
      wait(KYMO_WAIT_SHARED);
      plain_.lock_shared();
      waited();
    }
    step(KYMO_SHARE);
  }
  bool try_lock_shared() { return took(plain_.try_lock_shared(), KYMO_SHARE); }
  template <typename Time>
  bool try_lock_shared_until(const Time& time) {
    if (try_lock_shared()) return true;
    wait(KYMO_WAIT_SHARED | KYMO_WAIT_TIMED);
    return took_late(plain_.try_lock_shared_until(time), KYMO_SHARE);
  }
  template <typename Duration>
  bool try_lock_shared_for(const Duration& duration) {
    return try_lock_shared_until(std::chrono::steady_clock::now() + duration);
  }
  void unlock_shared() {
    step(KYMO_RELEASE);
    plain_.unlock_shared();
  }

 private:
  friend class ConditionVariable;

  bool took(bool has_it, uint32_t how) {
    if (has_it) step(how);
    return has_it;
  }
  bool took_late(bool has_it, uint32_t how) {
    waited();
    return took(has_it, how);
  }

  Plain plain_;
};

using Mutex = Traced<std::mutex>;
using RecursiveMutex = Traced<std::recursive_mutex>;
using TimedMutex = Traced<std::timed_mutex>;
#if __cplusplus >= 201703L
using SharedMutex = Traced<std::shared_mutex>;
#endif

/// Its waits are idle time, and last until the mutex has been taken again.
class ConditionVariable : private kymo_detail::Trace {
 public:
  using Lock = std::unique_lock<Mutex>;

  explicit ConditionVariable(const char* name) : Trace(name, "condition") {}

  void notify_one() noexcept {
    notify();
    plain_.notify_one();
  }
  void notify_all() noexcept {
    notify();
    plain_.notify_all();
  }

  void wait(Lock& lock) { plain_.wait(Waiting(*this, lock).get()); }
  template <typename Time>
  std::cv_status wait_until(Lock& lock, const Time& time) {
    return plain_.wait_until(Waiting(*this, lock).get(), time);
  }
  template <typename Duration>
  std::cv_status wait_for(Lock& lock, const Duration& duration) {
    return plain_.wait_for(Waiting(*this, lock).get(), duration);
  }

  template <typename IsDone>
  void wait(Lock& lock, IsDone is_done) {
    while (!is_done()) wait(lock);
  }
  template <typename Time, typename IsDone>
  bool wait_until(Lock& lock, const Time& time, IsDone is_done) {
    while (!is_done()) {
      if (wait_until(lock, time) == std::cv_status::timeout) return is_done();
    }
    return true;
  }
  template <typename Duration, typename IsDone>
  bool wait_for(Lock& lock, const Duration& duration, IsDone is_done) {
    return wait_until(lock, std::chrono::steady_clock::now() + duration, is_done);
  }

 private:
  /// Lends the plain mutex for the length of one wait.
  class Waiting {
   public:
    Waiting(Trace& condition, Lock& lock) : mutex_(*lock.mutex()), plain_(mutex_.plain_, std::adopt_lock) {
      mutex_.step(KYMO_RELEASE);
      condition.wait(KYMO_WAIT_IDLE);
    }
    ~Waiting() {
      plain_.release();
      mutex_.took_late(true, KYMO_ACQUIRE);
    }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;

    std::unique_lock<std::mutex>& get() { return plain_; }

   private:
    Mutex& mutex_;
    std::unique_lock<std::mutex> plain_;
  };

  std::condition_variable plain_;
};

}  // namespace kymo

#endif
