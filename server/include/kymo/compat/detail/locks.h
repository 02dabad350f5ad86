/* Tracy's lock contexts, which are told of each step around a lock. Include <tracy/TracyC.h>, not this.
 *
 * Kymo records a wait only if the lock is taken, so a context counts those who hold it or are about to.
 */
#ifndef KYMO_COMPAT_LOCKS_H
#define KYMO_COMPAT_LOCKS_H

#include "zones.h"

/* NOLINTBEGIN: the names are Tracy's, and the code is C. */

typedef struct __tracy_lockable_context_data {
  const char* name; /* until `site` has been made from it */
  kymo_site* site;
  uint32_t users[2]; /* exclusive ones, and shared ones */
  const void* owner; /* stands for the thread that holds it exclusively, and so may take it again without a wait */
  uint32_t depth;
} kymo_tracy_lock_;
#define __tracy_shared_lockable_context_data __tracy_lockable_context_data

/* A thread's attempt to take a lock. The address of this structure identifies the thread. */
typedef struct kymo_tracy_locker_ {
  const kymo_tracy_lock_*
      wanted; /* the lock that counts the thread as a user, though the thread does not hold it yet */
  int is_waiting;
} kymo_tracy_locker_;

#ifdef __cplusplus
extern "C" {
#endif
extern __thread kymo_tracy_locker_ kymo_tracy_self_;
__attribute__((weak, visibility("default"))) __thread kymo_tracy_locker_ kymo_tracy_self_;
#ifdef __cplusplus
}
#endif

KYMO_TRACY_FUNCTION_ kymo_site* kymo_tracy_lock_site_(kymo_tracy_lock_* lock) {
  kymo_site* site = __atomic_load_n(&lock->site, __ATOMIC_ACQUIRE);
  if (!site) __atomic_store_n(&lock->site, site = kymo_named_site(lock->name, "mutex"), __ATOMIC_RELEASE);
  return site;
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_name_lock_(kymo_tracy_lock_* lock, const char* name, size_t size) {
  char text[192];
  snprintf(text, sizeof text, "%.*s", KYMO_CAST_(int, size < sizeof text ? size : sizeof text), name);
  __atomic_store_n(&lock->site, kymo_named_site(text, "mutex"), __ATOMIC_RELEASE);
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_place_lock_(kymo_tracy_lock_* lock, const char* name, const char* file,
                                                 uint32_t line) {
  char text[192];
  const char* slash = strrchr(file, '/');
  if (snprintf(text, sizeof text, "%s (%s:%u)", name, slash ? slash + 1 : file, line) >= 0)
    lock->site = kymo_named_site(text, "mutex");
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_wait_(kymo_tracy_lock_* lock, int is_shared) {
  kymo_lock_wait(kymo_tracy_lock_site_(lock), lock, is_shared ? KYMO_WAIT_SHARED : 0);
  kymo_tracy_self_.is_waiting = 1;
}

KYMO_TRACY_FUNCTION_ int32_t kymo_tracy_before_lock_(kymo_tracy_lock_* lock, int is_shared) {
  uint32_t rivals;
  if (!lock) return 1;
  kymo_tracy_self_.wanted = lock;
  rivals = __atomic_fetch_add(&lock->users[is_shared], 1, __ATOMIC_SEQ_CST);
  rivals = (is_shared ? 0 : rivals) + __atomic_load_n(&lock->users[!is_shared], __ATOMIC_SEQ_CST);
  if (rivals != 0 && __atomic_load_n(&lock->owner, __ATOMIC_RELAXED) != &kymo_tracy_self_)
    kymo_tracy_wait_(lock, is_shared);
  return 1;
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_end_attempt_(void) {
  if (kymo_tracy_self_.is_waiting) kymo_lock_waited();
  kymo_tracy_self_.is_waiting = 0;
  kymo_tracy_self_.wanted = KYMO_TRACY_NULL_;
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_record_lock_(kymo_tracy_lock_* lock, uint32_t step) {
  kymo_tracy_end_attempt_();
  kymo_lock_(kymo_tracy_lock_site_(lock), lock, step);
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_after_lock_(kymo_tracy_lock_* lock, int is_shared) {
  if (!lock) return;
  if (!is_shared) {
    const int is_again = __atomic_exchange_n(&lock->owner, &kymo_tracy_self_, __ATOMIC_RELAXED) == &kymo_tracy_self_;
    __atomic_store_n(&lock->depth, is_again ? __atomic_load_n(&lock->depth, __ATOMIC_RELAXED) + 1 : 1,
                     __ATOMIC_RELAXED);
  }
  kymo_tracy_record_lock_(lock, is_shared ? KYMO_SHARE : KYMO_ACQUIRE);
}

/* A try with a timeout comes after kymo_tracy_before_lock_, and a plain try comes alone. */
KYMO_TRACY_FUNCTION_ void kymo_tracy_after_try_(kymo_tracy_lock_* lock, int is_shared, int is_taken) {
  const int is_counted = kymo_tracy_self_.wanted == lock;
  if (!lock) return;
  if (is_taken) {
    if (!is_counted) __atomic_fetch_add(&lock->users[is_shared], 1, __ATOMIC_SEQ_CST);
    kymo_tracy_after_lock_(lock, is_shared);
  } else if (is_counted) {
    __atomic_fetch_sub(&lock->users[is_shared], 1, __ATOMIC_SEQ_CST);
    kymo_tracy_end_attempt_();
  }
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_after_unlock_(kymo_tracy_lock_* lock, int is_shared) {
  const void* self = &kymo_tracy_self_;
  if (!lock) return;
  kymo_tracy_record_lock_(lock, KYMO_RELEASE);
  /* Another thread may have taken the lock already. */
  if (!is_shared && __atomic_load_n(&lock->owner, __ATOMIC_RELAXED) == self &&
      __atomic_sub_fetch(&lock->depth, 1, __ATOMIC_RELAXED) == 0)
    __atomic_compare_exchange_n(&lock->owner, &self, KYMO_TRACY_NULL_, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  __atomic_fetch_sub(&lock->users[is_shared], 1, __ATOMIC_SEQ_CST);
}

/* Null if there is no memory, and then the lock is not recorded. */
KYMO_TRACY_FUNCTION_ kymo_tracy_lock_* kymo_tracy_new_lock_(const char* name, const char* file, uint32_t line) {
  kymo_tracy_lock_* lock = KYMO_CAST_(kymo_tracy_lock_*, calloc(1, sizeof(kymo_tracy_lock_)));
  if (lock) kymo_tracy_place_lock_(lock, name, file, line);
  return lock;
}

KYMO_TRACY_FUNCTION_ kymo_tracy_lock_* ___tracy_announce_lockable_ctx(
    const struct ___tracy_source_location_data* location) {
  return kymo_tracy_new_lock_(location->name ? location->name : location->function, location->file, location->line);
}

KYMO_TRACY_FUNCTION_ void ___tracy_custom_name_lockable_ctx(kymo_tracy_lock_* lock, const char* name, size_t size) {
  if (lock) kymo_tracy_name_lock_(lock, name, size);
}

#define ___tracy_terminate_lockable_ctx(lock) free(lock)
#define ___tracy_before_lock_lockable_ctx(lock) kymo_tracy_before_lock_(lock, 0)
#define ___tracy_after_lock_lockable_ctx(lock) kymo_tracy_after_lock_(lock, 0)
#define ___tracy_after_unlock_lockable_ctx(lock) kymo_tracy_after_unlock_(lock, 0)
#define ___tracy_after_try_lock_lockable_ctx(lock, is_taken) kymo_tracy_after_try_(lock, 0, is_taken)
#define ___tracy_mark_lockable_ctx(lock, location) (KYMO_CAST_(void, lock), KYMO_CAST_(void, location))

#define ___tracy_announce_shared_lockable_ctx ___tracy_announce_lockable_ctx
#define ___tracy_terminate_shared_lockable_ctx ___tracy_terminate_lockable_ctx
#define ___tracy_before_lock_shared_lockable_ctx ___tracy_before_lock_lockable_ctx
#define ___tracy_after_lock_shared_lockable_ctx ___tracy_after_lock_lockable_ctx
#define ___tracy_after_unlock_shared_lockable_ctx ___tracy_after_unlock_lockable_ctx
#define ___tracy_after_try_lock_shared_lockable_ctx ___tracy_after_try_lock_lockable_ctx
#define ___tracy_mark_shared_lockable_ctx ___tracy_mark_lockable_ctx
#define ___tracy_custom_name_shared_lockable_ctx ___tracy_custom_name_lockable_ctx
#define ___tracy_before_lock_shared_shared_lockable_ctx(lock) kymo_tracy_before_lock_(lock, 1)
#define ___tracy_after_lock_shared_shared_lockable_ctx(lock) kymo_tracy_after_lock_(lock, 1)
#define ___tracy_after_unlock_shared_shared_lockable_ctx(lock) kymo_tracy_after_unlock_(lock, 1)
#define ___tracy_after_try_lock_shared_shared_lockable_ctx(lock, is_taken) kymo_tracy_after_try_(lock, 1, is_taken)

/* NOLINTEND */

#endif
