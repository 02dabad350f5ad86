// libkymo-locks.so: stands in for the POSIX functions that make a thread wait for another. Each gives the result that
// the real one does. A lock is tried first, so only a call that has to wait pays for a stack.
#include <semaphore.h>

#include <cerrno>

#include "common/format/hook_variables.hpp"
#include "server/platform/linux/linkage.hpp"
#include "server/platform/linux/unwinding/unwinder.hpp"
#include "server/preload/locks/waits.hpp"
#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {
namespace {

// One site for each kind of object. Where a site has no name, the client names each object by its kind and address.
constinit kymo_site mutex_kind{0, 0, 0, 0, "", "", "", "mutex"};
constinit kymo_site rwlock_kind{0, 0, 0, 0, "", "", "", "rwlock"};
constinit kymo_site condition_kind{0, 0, 0, 0, "", "", "", "condition"};
constinit kymo_site semaphore_kind{0, 0, 0, 0, "", "", "", "semaphore"};
constinit kymo_site barrier_kind{0, 0, 0, 0, "", "", "", "barrier"};
constinit kymo_site thread_kind{0, 0, 0, 0, "pthread_join", "", "", "thread"};

/// Where there are two versions, dlsym may give the one for conditions as they were before 2003.
constexpr const char* kConditions = "GLIBC_2.3.2";

using Time = const timespec*;

constinit Next<int(pthread_mutex_t*)> mutex_lock("pthread_mutex_lock");
constinit Next<int(pthread_mutex_t*)> mutex_trylock("pthread_mutex_trylock");
constinit Next<int(pthread_mutex_t*, Time)> mutex_timedlock("pthread_mutex_timedlock");
constinit Next<int(pthread_mutex_t*, clockid_t, Time)> mutex_clocklock("pthread_mutex_clocklock");
constinit Next<int(pthread_mutex_t*)> mutex_unlock("pthread_mutex_unlock");
constinit Next<int(pthread_rwlock_t*)> read_lock("pthread_rwlock_rdlock");
constinit Next<int(pthread_rwlock_t*)> read_trylock("pthread_rwlock_tryrdlock");
constinit Next<int(pthread_rwlock_t*, Time)> read_timedlock("pthread_rwlock_timedrdlock");
constinit Next<int(pthread_rwlock_t*, clockid_t, Time)> read_clocklock("pthread_rwlock_clockrdlock");
constinit Next<int(pthread_rwlock_t*)> write_lock("pthread_rwlock_wrlock");
constinit Next<int(pthread_rwlock_t*)> write_trylock("pthread_rwlock_trywrlock");
constinit Next<int(pthread_rwlock_t*, Time)> write_timedlock("pthread_rwlock_timedwrlock");
constinit Next<int(pthread_rwlock_t*, clockid_t, Time)> write_clocklock("pthread_rwlock_clockwrlock");
constinit Next<int(pthread_rwlock_t*)> rwlock_unlock("pthread_rwlock_unlock");
constinit Next<int(pthread_cond_t*, pthread_mutex_t*)> condition_wait("pthread_cond_wait", kConditions);
constinit Next<int(pthread_cond_t*, pthread_mutex_t*, Time)> condition_timedwait("pthread_cond_timedwait", kConditions);
constinit Next<int(pthread_cond_t*, pthread_mutex_t*, clockid_t, Time)> condition_clockwait("pthread_cond_clockwait");
constinit Next<int(pthread_cond_t*)> condition_signal("pthread_cond_signal", kConditions);
constinit Next<int(pthread_cond_t*)> condition_broadcast("pthread_cond_broadcast", kConditions);
constinit Next<int(sem_t*)> semaphore_wait("sem_wait");
constinit Next<int(sem_t*, Time)> semaphore_timedwait("sem_timedwait");
constinit Next<int(sem_t*, clockid_t, Time)> semaphore_clockwait("sem_clockwait");
constinit Next<int(sem_t*)> semaphore_post("sem_post");
constinit Next<int(pthread_barrier_t*)> barrier_wait("pthread_barrier_wait");
constinit Next<int(pthread_t, void**)> thread_join("pthread_join");
constinit Next<int(pthread_t, void**, Time)> thread_timedjoin("pthread_timedjoin_np");
constinit Next<int(pthread_t, void**, clockid_t, Time)> thread_clockjoin("pthread_clockjoin_np");

/// Looks up all the real functions now. A look-up takes the loader's lock, which a later first call might be in no
/// state to wait for.
__attribute__((constructor)) void start() {
  const LinkedModule own = LinkedModule::own();
  const auto redirections = [&](auto&... each) { return std::array{redirection_of(each, own)...}; }(
                                mutex_lock, mutex_trylock, mutex_timedlock, mutex_clocklock, mutex_unlock, read_lock,
                                read_trylock, read_timedlock, read_clocklock, write_lock, write_trylock,
                                write_timedlock, write_clocklock, rwlock_unlock, condition_wait, condition_timedwait,
                                condition_clockwait, condition_signal, condition_broadcast, semaphore_wait,
                                semaphore_timedwait, semaphore_clockwait, semaphore_post, barrier_wait, thread_join,
                                thread_timedjoin, thread_clockjoin);
  const bool is_hooked = redirect_exports(redirections) && rebind_imports(redirections);
  constexpr uint64_t kUsualThreshold = 10'000;
  set_threshold(static_cast<int64_t>(number_in_variable(kLockThresholdVariable, kUsualThreshold)));
  start_tracing();
  if (!is_hooked) report_missing_hooks();
}

/// What a call says about how long it may wait.
struct Timeout {
  uint32_t flags = 0;
  bool is_valid = true;  // or else the call may have to fail where a try would succeed
};

Timeout until(Time time, clockid_t clock = CLOCK_REALTIME) {
  constexpr long kNanoseconds = 1'000'000'000;
  __asm__("" : "+r"(time));  // it is declared never to be null, but glibc takes that for no limit
  return {KYMO_WAIT_TIMED, time != nullptr && time->tv_nsec >= 0 && time->tv_nsec < kNanoseconds &&
                               (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC)};
}

int note_result(int result, const Object& lock, uint32_t step) {
  if (result == 0 || result == EOWNERDEAD) record_step(lock, step);
  return result;
}

template <typename Block>
int wait_for_lock(const Object& lock, uint32_t flags, const Registers& caller, Block block) {
  const Wait wait(lock, flags, caller);
  const int result = block();
  wait.end();
  return result;
}

template <typename Block>
int lock_mutex(pthread_mutex_t* mutex, Timeout time_limit, const Registers& caller, Block block) {
  if (!is_tracing()) return block();
  const Object lock{&mutex_kind, mutex};
  // glibc's try leaves a robust mutex locked when it finds that it cannot be recovered, so those are only looked at.
  constexpr int kRobust = 16;
  const bool may_try = time_limit.is_valid && (__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & kRobust) == 0;
  const int tried = may_try ? mutex_trylock(mutex) : EINVAL;
  if (tried == 0) return note_result(0, lock, KYMO_ACQUIRE);
  const bool is_busy = may_try ? tried == EBUSY : __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 0;
  return note_result(is_busy ? wait_for_lock(lock, time_limit.flags, caller, block) : block(), lock, KYMO_ACQUIRE);
}

template <typename Block>
int lock_rwlock(pthread_rwlock_t* rwlock, uint32_t step, Timeout time_limit, const Registers& caller, Block block) {
  if (!is_tracing()) return block();
  const Object lock{&rwlock_kind, rwlock};
  const bool shares = step == KYMO_SHARE;
  int result = time_limit.is_valid ? (shares ? read_trylock : write_trylock)(rwlock) : EBUSY;
  if (result != 0) result = wait_for_lock(lock, time_limit.flags | (shares ? KYMO_WAIT_SHARED : 0), caller, block);
  return note_result(result, lock, step);
}

template <typename Block>
int wait_on_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, uint32_t flags, const Registers& caller,
                      Block block) {
  Wait wait({&condition_kind, condition}, flags | KYMO_WAIT_IDLE, caller, {&mutex_kind, mutex});
  const int result = wait.unless_cancelled(block);
  wait.end(result != EPERM && result != ENOTRECOVERABLE);
  return result;
}

void notify_condition(pthread_cond_t* condition) {
  if (const Object object{&condition_kind, condition}; may_have_waiters(object)) record_notify(object);
}

template <typename Block>
int wait_cancellably(const Object& object, uint32_t flags, const Registers& caller, Block block) {
  Wait wait(object, flags, caller);
  const int result = wait.unless_cancelled(block);
  wait.end();
  return result;
}

template <typename Block>
int take_semaphore(sem_t* semaphore, Timeout time_limit, const Registers& caller, Block block) {
  if (!time_limit.is_valid || !is_tracing()) return block();
  pthread_testcancel();  // as the real one does, also when it need not wait
  const int error = errno;
  if (sem_trywait(semaphore) == 0) return 0;
  errno = error;
  return wait_cancellably({&semaphore_kind, semaphore}, time_limit.flags, caller, block);
}

template <typename Block>
int join(pthread_t thread, uint32_t flags, const Registers& caller, Block block) {
  // A thread has a clock until it ends, and the kernel makes the clock's number from the thread's.
  clockid_t clock = 0;
  if (thread == pthread_t{} || !is_tracing() || pthread_getcpuclockid(thread, &clock) != 0) return block();
  const Object object{&thread_kind, reinterpret_cast<void*>(thread), static_cast<uint32_t>(~(clock >> 3))};
  return wait_cancellably(object, flags | KYMO_WAIT_IDLE, caller, block);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved

KYMO_HOOK int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  return lock_mutex(mutex, {}, KYMO_CALLER, [=] { return mutex_lock(mutex); });
}

KYMO_HOOK int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  return note_result(mutex_trylock(mutex), {&mutex_kind, mutex}, KYMO_ACQUIRE);
}

KYMO_HOOK int pthread_mutex_timedlock(pthread_mutex_t* mutex, Time time) noexcept {
  return lock_mutex(mutex, until(time), KYMO_CALLER, [=] { return mutex_timedlock(mutex, time); });
}

KYMO_HOOK int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, Time time) noexcept {
  return lock_mutex(mutex, until(time, clock), KYMO_CALLER, [=] { return mutex_clocklock(mutex, clock, time); });
}

KYMO_HOOK int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  record_step({&mutex_kind, mutex}, KYMO_RELEASE);
  return mutex_unlock(mutex);
}

KYMO_HOOK int pthread_rwlock_rdlock(pthread_rwlock_t* rwlock) noexcept {
  return lock_rwlock(rwlock, KYMO_SHARE, {}, KYMO_CALLER, [=] { return read_lock(rwlock); });
}

KYMO_HOOK int pthread_rwlock_tryrdlock(pthread_rwlock_t* rwlock) noexcept {
  return note_result(read_trylock(rwlock), {&rwlock_kind, rwlock}, KYMO_SHARE);
}

KYMO_HOOK int pthread_rwlock_timedrdlock(pthread_rwlock_t* rwlock, Time time) noexcept {
  return lock_rwlock(rwlock, KYMO_SHARE, until(time), KYMO_CALLER, [=] { return read_timedlock(rwlock, time); });
}

KYMO_HOOK int pthread_rwlock_clockrdlock(pthread_rwlock_t* rwlock, clockid_t clock, Time time) noexcept {
  return lock_rwlock(rwlock, KYMO_SHARE, until(time, clock), KYMO_CALLER,
                     [=] { return read_clocklock(rwlock, clock, time); });
}

KYMO_HOOK int pthread_rwlock_wrlock(pthread_rwlock_t* rwlock) noexcept {
  return lock_rwlock(rwlock, KYMO_ACQUIRE, {}, KYMO_CALLER, [=] { return write_lock(rwlock); });
}

KYMO_HOOK int pthread_rwlock_trywrlock(pthread_rwlock_t* rwlock) noexcept {
  return note_result(write_trylock(rwlock), {&rwlock_kind, rwlock}, KYMO_ACQUIRE);
}

KYMO_HOOK int pthread_rwlock_timedwrlock(pthread_rwlock_t* rwlock, Time time) noexcept {
  return lock_rwlock(rwlock, KYMO_ACQUIRE, until(time), KYMO_CALLER, [=] { return write_timedlock(rwlock, time); });
}

KYMO_HOOK int pthread_rwlock_clockwrlock(pthread_rwlock_t* rwlock, clockid_t clock, Time time) noexcept {
  return lock_rwlock(rwlock, KYMO_ACQUIRE, until(time, clock), KYMO_CALLER,
                     [=] { return write_clocklock(rwlock, clock, time); });
}

KYMO_HOOK int pthread_rwlock_unlock(pthread_rwlock_t* rwlock) noexcept {
  record_step({&rwlock_kind, rwlock}, KYMO_RELEASE);
  return rwlock_unlock(rwlock);
}

KYMO_HOOK int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_on_condition(condition, mutex, 0, KYMO_CALLER, [=] { return condition_wait(condition, mutex); });
}

KYMO_HOOK int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, Time time) {
  return wait_on_condition(condition, mutex, KYMO_WAIT_TIMED, KYMO_CALLER,
                           [=] { return condition_timedwait(condition, mutex, time); });
}

KYMO_HOOK int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, Time time) {
  return wait_on_condition(condition, mutex, KYMO_WAIT_TIMED, KYMO_CALLER,
                           [=] { return condition_clockwait(condition, mutex, clock, time); });
}

KYMO_HOOK int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  notify_condition(condition);
  return condition_signal(condition);
}

KYMO_HOOK int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  notify_condition(condition);
  return condition_broadcast(condition);
}

KYMO_HOOK int sem_wait(sem_t* semaphore) {
  return take_semaphore(semaphore, {}, KYMO_CALLER, [=] { return semaphore_wait(semaphore); });
}

KYMO_HOOK int sem_timedwait(sem_t* semaphore, Time time) {
  return take_semaphore(semaphore, until(time), KYMO_CALLER, [=] { return semaphore_timedwait(semaphore, time); });
}

KYMO_HOOK int sem_clockwait(sem_t* semaphore, clockid_t clock, Time time) {
  return take_semaphore(semaphore, until(time, clock), KYMO_CALLER,
                        [=] { return semaphore_clockwait(semaphore, clock, time); });
}

/// Signal handlers may call sem_post. Nothing is recorded there, since the event could overwrite one that the handler
/// has interrupted.
KYMO_HOOK int sem_post(sem_t* semaphore) noexcept {
  const Object object{&semaphore_kind, semaphore};
  if (may_have_waiters(object) && is_tracing() && is_outside_handlers(KYMO_CALLER)) record_notify(object);
  return semaphore_post(semaphore);
}

/// Every thread records a notify, since it is not known beforehand which will arrive last and wake the others.
KYMO_HOOK int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  const Object object{&barrier_kind, barrier};
  record_notify(object);
  return wait_for_lock(object, 0, KYMO_CALLER, [=] { return barrier_wait(barrier); });
}

KYMO_HOOK int pthread_join(pthread_t thread, void** result) {
  return join(thread, 0, KYMO_CALLER, [=] { return thread_join(thread, result); });
}

KYMO_HOOK int pthread_timedjoin_np(pthread_t thread, void** result, Time time) {
  return join(thread, KYMO_WAIT_TIMED, KYMO_CALLER, [=] { return thread_timedjoin(thread, result, time); });
}

KYMO_HOOK int pthread_clockjoin_np(pthread_t thread, void** result, clockid_t clock, Time time) {
  return join(thread, KYMO_WAIT_TIMED, KYMO_CALLER, [=] { return thread_clockjoin(thread, result, clock, time); });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace kymo::hooks
