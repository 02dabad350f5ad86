// Tracy's wrappers for locks, and the contexts for programs that write their own.
#ifndef KYMO_COMPAT_TRACY_LOCK_HPP
#define KYMO_COMPAT_TRACY_LOCK_HPP

#include "TracyProfiler.hpp"

#ifdef KYMO_TRACY_IS_ON_

#include <chrono>
#include <mutex>

// NOLINTBEGIN: the names are Tracy's.

namespace tracy {

class LockableCtx {
 public:
  constexpr explicit LockableCtx(const char* name) : lock_{name, nullptr, {0, 0}, nullptr, 0} {}
  LockableCtx(const SourceLocationData* location) : LockableCtx("") {
    kymo_tracy_place_lock_(&lock_, location->name != nullptr ? location->name : location->function, location->file,
                           location->line);
  }
  LockableCtx(const LockableCtx&) = delete;
  LockableCtx& operator=(const LockableCtx&) = delete;

  bool BeforeLock() { return kymo_tracy_before_lock_(&lock_, 0) != 0; }
  void AfterLock() { kymo_tracy_after_lock_(&lock_, 0); }
  void AfterUnlock() { kymo_tracy_after_unlock_(&lock_, 0); }
  void AfterTryLock(bool is_taken) { kymo_tracy_after_try_(&lock_, 0, is_taken); }
  bool BeforeLockShared() { return kymo_tracy_before_lock_(&lock_, 1) != 0; }
  void AfterLockShared() { kymo_tracy_after_lock_(&lock_, 1); }
  void AfterUnlockShared() { kymo_tracy_after_unlock_(&lock_, 1); }
  void AfterTryLockShared(bool is_taken) { kymo_tracy_after_try_(&lock_, 1, is_taken); }
  void Mark(const SourceLocationData* /*location*/) {}
  void CustomName(const char* name, size_t size) { kymo_tracy_name_lock_(&lock_, name, size); }

 protected:
  kymo_tracy_lock_ lock_;
};

class SharedLockableCtx : public LockableCtx {
 public:
  using LockableCtx::LockableCtx;
};

/// Has the members that `Plain` has. A first try tells whether there is a wait, at less cost than a context's counts.
template <typename Plain>
class Lockable : private LockableCtx {
 public:
  constexpr explicit Lockable(const char* name) : LockableCtx(name), plain_() {}
  Lockable(const SourceLocationData* location) : LockableCtx(location), plain_() {}

  void lock() { lock_by_trying(plain_, 0); }
  bool try_lock() { return took(plain_.try_lock(), KYMO_ACQUIRE); }
  template <typename Time>
  bool try_lock_until(const Time& time) {
    if (try_lock()) return true;
    kymo_lock_wait(site(), &lock_, KYMO_WAIT_TIMED);
    const bool is_taken = plain_.try_lock_until(time);
    kymo_lock_waited();
    return took(is_taken, KYMO_ACQUIRE);
  }
  template <typename Duration>
  bool try_lock_for(const Duration& duration) {
    return try_lock_until(std::chrono::steady_clock::now() + duration);
  }
  void unlock() {
    release_as_taken(plain_, 0);
    plain_.unlock();
  }

  void lock_shared() {
    if (try_lock_shared()) return;
    kymo_lock_wait(site(), &lock_, KYMO_WAIT_SHARED);
    plain_.lock_shared();
    kymo_lock_waited();
    took(true, KYMO_SHARE);
  }
  bool try_lock_shared() { return took(plain_.try_lock_shared(), KYMO_SHARE); }
  void unlock_shared() {
    took(true, KYMO_RELEASE);
    plain_.unlock_shared();
  }

  using LockableCtx::CustomName;
  using LockableCtx::Mark;

 private:
  kymo_site* site() { return kymo_tracy_lock_site_(&lock_); }
  bool took(bool is_taken, uint32_t step) {
    if (is_taken) kymo_lock_(site(), &lock_, step);
    return is_taken;
  }

  // The first of each pair is for a lock that has try_lock.
  template <typename Lock>
  auto lock_by_trying(Lock& plain, int) -> decltype(void(plain.try_lock())) {
    if (try_lock()) return;
    kymo_lock_wait(site(), &lock_, 0);
    plain.lock();
    kymo_lock_waited();
    took(true, KYMO_ACQUIRE);
  }
  void lock_by_trying(Plain& plain, long) {
    BeforeLock();
    plain.lock();
    AfterLock();
  }
  template <typename Lock>
  auto release_as_taken(Lock& plain, int) -> decltype(void(plain.try_lock())) {
    took(true, KYMO_RELEASE);
  }
  void release_as_taken(Plain& /*plain*/, long) { AfterUnlock(); }

  Plain plain_;
};

template <typename Plain>
class SharedLockable : public Lockable<Plain> {
 public:
  using Lockable<Plain>::Lockable;
};

}  // namespace tracy

// NOLINTEND

#endif
#endif
