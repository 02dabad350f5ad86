/* What Tracy's C and C++ macros need beside Kymo's API. Include <tracy/TracyC.h> or <tracy/Tracy.hpp>, not this. */
#ifndef KYMO_COMPAT_BRIDGE_H
#define KYMO_COMPAT_BRIDGE_H

#include <stdarg.h>
#include <stdio.h>

#include "../kymo.h"

/* As with Tracy, a line has at most one zone. */
#define KYMO_TRACY_SITE_NAME_ KYMO_JOIN_(kymo_tracy_site_, __LINE__)
#define KYMO_TRACY_SITE_(name, flags) KYMO_SITE_(KYMO_TRACY_SITE_NAME_, name, 0, flags, "")

#define KYMO_TRACY_FIBERS_ 4096U

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kymo_tracy_zone_ {
  uint32_t id; /* 0 if it is not being recorded */
} kymo_tracy_zone_;

/* Tracy knows a fiber by the address of its name. */
typedef struct kymo_tracy_fiber_ {
  const char* name;
  kymo_task task;
} kymo_tracy_fiber_;

/* Weak, so that all of a program's files have one table. */
extern kymo_tracy_fiber_ kymo_tracy_fibers_[KYMO_TRACY_FIBERS_];
#ifdef TRACY_FIBERS
__attribute__((weak, visibility("default"))) kymo_tracy_fiber_ kymo_tracy_fibers_[KYMO_TRACY_FIBERS_]; /* NOLINT */
#endif

#ifdef __cplusplus
}
#endif

KYMO_INLINE_ kymo_tracy_zone_ kymo_tracy_begin_(kymo_site* site, int active) {
  const kymo_tracy_zone_ zone = {active != 0 ? kymo_begin_(site, KYMO_BEGIN_KIND_ | KYMO_SCOPED_) : 0};
  return zone;
}

KYMO_INLINE_ void kymo_tracy_end_(kymo_tracy_zone_ zone) {
  kymo_leave_(&zone.id);
}

KYMO_INLINE_ void kymo_tracy_text_(kymo_tracy_zone_ zone, const char* text, size_t size) {
  if (zone.id != 0) kymo_zone_text(text, size);
}

KYMO_INLINE_ void kymo_tracy_value_(kymo_tracy_zone_ zone, int64_t value) {
  if (zone.id != 0) kymo_zone_number(value);
}

static inline __attribute__((format(printf, 2, 3), unused)) void kymo_tracy_format_(kymo_tracy_zone_ zone,
                                                                                    const char* format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  if (zone.id != 0 && vsnprintf(text, sizeof text, format, arguments) >= 0) kymo_zone_text(text, KYMO_C_STRING);
  va_end(arguments);
}

#ifdef TRACY_FIBERS
/* Once the table is full, a new fiber's zones are its thread's. */
static inline __attribute__((unused)) void kymo_tracy_enter_(const char* name) {
  uint64_t place = KYMO_ADDRESS_(name) * UINT64_C(0x9E3779B97F4A7C15) >> 32U;
  unsigned tries;
  for (tries = 0; tries < KYMO_TRACY_FIBERS_; ++tries) {
    kymo_tracy_fiber_* fiber = &kymo_tracy_fibers_[place++ % KYMO_TRACY_FIBERS_];
    const char* known = __atomic_load_n(&fiber->name, __ATOMIC_RELAXED);
    if (!known && __atomic_compare_exchange_n(&fiber->name, &known, name, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      kymo_task_create(&fiber->task, name);
      known = name;
    }
    if (known == name) {
      kymo_task_enter(&fiber->task);
      return;
    }
  }
  kymo_task_leave();
}
#endif

#endif
