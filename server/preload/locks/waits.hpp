// Records what the hooks of libkymo-locks.so see. All of it keeps errno, and does nothing while tracing is off.
#pragma once

#include <pthread.h>

#include "server/platform/linux/unwinding/machine.hpp"
#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {

/// Something that threads wait for.
struct Object {
  kymo_site* kind;
  const volatile void* address;
  uint32_t thread = 0;  // the system's id, for a join
};

/// Sets the least length of a wait whose stack counts. Shorter waits are recorded too, but their stacks do not count.
void set_threshold(int64_t nanoseconds);

inline bool is_tracing() {
  return HookGuard().api() != nullptr;
}

/// `step` is KYMO_ACQUIRE, KYMO_SHARE or KYMO_RELEASE.
inline void record_step(const Object& lock, uint32_t step) {
  if (const HookGuard hook_guard; hook_guard.api() != nullptr) kymo_lock_(lock.kind, lock.address, step);
}

/// False if no thread of this process waits for the object, so that there is no wake to record.
bool may_have_waiters(const Object& object);
void record_notify(const Object& object);

/// Records a wait, from its construction until `end`. The stack is taken first, so that a wait which never ends has one
/// too.
class Wait {
 public:
  /// For a condition, `mutex` is the one that is given up meanwhile.
  Wait(const Object& object, uint32_t flags, const Registers& caller, const Object& mutex = {});
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;

  void end(bool has_mutex = true) const;

  /// Calls a cancellation point, and ends the wait only if the thread is cancelled there.
  template <typename Block>
  int unless_cancelled(Block block) {
    // Without the C++ runtime, no destructor runs as the thread is unwound.
    volatile int result = 0;
    pthread_cleanup_push([](void* self) { static_cast<Wait*>(self)->end(); }, this);
    result = block();
    pthread_cleanup_pop(0);
    return result;
  }

 private:
  Object object_;
  Object mutex_;
  bool is_recorded_ = false;
};

}  // namespace kymo::hooks
