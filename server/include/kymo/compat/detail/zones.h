/* Tracy's C functions for zones, source locations and fibers. Include <tracy/TracyC.h>, not this. */
#ifndef KYMO_COMPAT_ZONES_H
#define KYMO_COMPAT_ZONES_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../kymo.h"

/* NOLINTBEGIN: the names are Tracy's, and the code is C. */

#define KYMO_TRACY_FUNCTION_ static inline __attribute__((no_instrument_function, unused))
/* Weak, so that all of a program's files have one. */
#define KYMO_TRACY_SHARED_(declaration) \
  extern declaration;                   \
  __attribute__((weak, visibility("default"))) declaration
#define KYMO_TRACY_SLOTS_ 4096U
#define KYMO_TRACY_TEXT_BYTES_ 1024

#ifdef __cplusplus
#define KYMO_TRACY_NULL_ nullptr
#define KYMO_TRACY_POINTER_(type, address) reinterpret_cast<type*>(static_cast<uintptr_t>(address))
extern "C" {
#else
#define KYMO_TRACY_NULL_ NULL
#define KYMO_TRACY_POINTER_(type, address) ((type*)(uintptr_t)(address))
#endif

struct ___tracy_source_location_data {
  const char* name;
  const char* function;
  const char* file;
  uint32_t line;
  uint32_t color;
};

typedef struct ___tracy_c_zone_context {
  uint32_t id; /* what kymo_end takes; 0 if the zone is not being recorded */
  int32_t active;
} TracyCZoneCtx;

/* Tracy knows a source location and a fiber by an address. Each table has the addresses, beside what they stand for. */
KYMO_TRACY_SHARED_(const void* kymo_tracy_locations_[KYMO_TRACY_SLOTS_]);
KYMO_TRACY_SHARED_(kymo_site* kymo_tracy_sites_[KYMO_TRACY_SLOTS_]);
KYMO_TRACY_SHARED_(const void* kymo_tracy_fibers_[KYMO_TRACY_SLOTS_]);
KYMO_TRACY_SHARED_(kymo_task kymo_tracy_tasks_[KYMO_TRACY_SLOTS_]);

#ifdef __cplusplus
}
#endif

/* Finds or claims the slot for an address. Returns KYMO_TRACY_SLOTS_ if none of the first `tries` is free. */
KYMO_TRACY_FUNCTION_ size_t kymo_tracy_slot_(const void** table, const void* address, unsigned tries) {
  uint64_t place = KYMO_ADDRESS_(address) * UINT64_C(0x9E3779B97F4A7C15) >> 32U;
  for (; tries != 0; --tries, ++place) {
    const size_t slot = place % KYMO_TRACY_SLOTS_;
    const void* known = __atomic_load_n(&table[slot], __ATOMIC_RELAXED);
    if (!known && __atomic_compare_exchange_n(&table[slot], &known, address, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return slot;
    if (known == address) return slot;
  }
  return KYMO_TRACY_SLOTS_;
}

/* Without a name, the site is named after its function. */
KYMO_TRACY_FUNCTION_ kymo_site* kymo_tracy_find_(const char* name, const char* function, const char* file,
                                                 uint32_t line, uint32_t color) {
  const kymo_site like = {0, line, color, 0, name ? name : function, function, file, name ? "" : "function"};
  return kymo_find_site(&like);
}

KYMO_TRACY_FUNCTION_ kymo_site* kymo_tracy_site_of_(const void* address, const char* name, const char* function,
                                                    const char* file, uint32_t line, uint32_t color) {
  const size_t slot = kymo_tracy_slot_(kymo_tracy_locations_, address, 8);
  kymo_site* site =
      slot != KYMO_TRACY_SLOTS_ ? __atomic_load_n(&kymo_tracy_sites_[slot], __ATOMIC_ACQUIRE) : KYMO_TRACY_NULL_;
  if (site) return site;
  site = kymo_tracy_find_(name, function, file, line, color);
  if (slot != KYMO_TRACY_SLOTS_) __atomic_store_n(&kymo_tracy_sites_[slot], site, __ATOMIC_RELEASE);
  return site;
}
#define KYMO_TRACY_SITE_OF_(location)                                                                       \
  kymo_tracy_site_of_(location, (location)->name, (location)->function, (location)->file, (location)->line, \
                      (location)->color)

/* The site for a source location whose texts have no terminator. With `has_name`, its zones bring their own names. */
KYMO_TRACY_FUNCTION_ kymo_site* kymo_tracy_sized_site_(uint32_t line, const char* file, size_t file_size,
                                                       const char* function, size_t function_size, int has_name,
                                                       uint32_t color) {
  char texts[2][128];
  const size_t most = sizeof texts[0] - 1;
  const size_t sizes[2] = {file_size < most ? file_size : most, function_size < most ? function_size : most};
  if (sizes[0] != 0) memcpy(texts[0], file + (file_size - sizes[0]), sizes[0]);
  if (sizes[1] != 0) memcpy(texts[1], function, sizes[1]);
  texts[0][sizes[0]] = texts[1][sizes[1]] = '\0';
  return kymo_tracy_find_(has_name ? "" : KYMO_TRACY_NULL_, texts[1], texts[0], line, color);
}

/* An allocated source location. Its name follows it. */
typedef struct kymo_tracy_allocated_ {
  kymo_site* site;
  size_t name_size;
} kymo_tracy_allocated_;
#define KYMO_TRACY_NAME_OF_(address) KYMO_TRACY_POINTER_(char, (address) + sizeof(kymo_tracy_allocated_))

KYMO_TRACY_FUNCTION_ uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char* file, size_t file_size,
                                                         const char* function, size_t function_size, const char* name,
                                                         size_t name_size, uint32_t color) {
  kymo_tracy_allocated_* location =
      KYMO_CAST_(kymo_tracy_allocated_*, calloc(1, sizeof(kymo_tracy_allocated_) + name_size + 1));
  if (!location) return 0;
  location->site = kymo_tracy_sized_site_(line, file, file_size, function, function_size, name_size != 0, color);
  location->name_size = name_size;
  if (name_size != 0) memcpy(KYMO_TRACY_NAME_OF_(KYMO_ADDRESS_(location)), name, name_size);
  return KYMO_ADDRESS_(location);
}

KYMO_TRACY_FUNCTION_ uint64_t ___tracy_alloc_srcloc(uint32_t line, const char* file, size_t file_size,
                                                    const char* function, size_t function_size, uint32_t color) {
  return ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, "", 0, color);
}

/* The colour may be left out, as before Tracy 0.11. */
#define KYMO_TRACY_SIX_(a, b, c, d, e, f, ...) a, b, c, d, e, f
#define KYMO_TRACY_EIGHT_(a, b, c, d, e, f, g, h, ...) a, b, c, d, e, f, g, h
#define ___tracy_alloc_srcloc(...) ___tracy_alloc_srcloc(KYMO_TRACY_SIX_(__VA_ARGS__, 0, 0))
#define ___tracy_alloc_srcloc_name(...) ___tracy_alloc_srcloc_name(KYMO_TRACY_EIGHT_(__VA_ARGS__, 0, 0))

#ifdef TRACY_NO_CALLSTACK
#define KYMO_TRACY_HAS_STACKS_ 0
#else
#define KYMO_TRACY_HAS_STACKS_ 1
#endif

/* Functions that may take a stack are always inlined, so that the stack starts in the program. */
KYMO_INLINE_ void kymo_tracy_stack_(int32_t depth) {
  if (KYMO_TRACY_HAS_STACKS_ && depth > 0) KYMO_STACK();
}

KYMO_INLINE_ TracyCZoneCtx kymo_tracy_begun_(uint32_t id, int32_t depth) {
  const TracyCZoneCtx zone = {id, id != 0};
  if (id != 0) kymo_tracy_stack_(depth);
  return zone;
}

KYMO_INLINE_ TracyCZoneCtx kymo_tracy_begin_(kymo_site* site, int32_t depth, int active) {
  return kymo_tracy_begun_(active != 0 ? kymo_begin_(site, KYMO_BEGIN_KIND_ | KYMO_SCOPED_) : 0, depth);
}

KYMO_INLINE_ TracyCZoneCtx kymo_tracy_begin_named_(kymo_site* site, const char* name, size_t size, int32_t depth,
                                                   int active) {
  if (!name || size == 0) return kymo_tracy_begin_(site, depth, active);
  return kymo_tracy_begun_(active != 0 ? kymo_begin_named(site, name, size, 1) : 0, depth);
}

KYMO_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin_callstack(const struct ___tracy_source_location_data* location,
                                                              int32_t depth, int32_t active) {
  return kymo_tracy_begin_(KYMO_TRACY_SITE_OF_(location), depth, active);
}

KYMO_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin(const struct ___tracy_source_location_data* location,
                                                    int32_t active) {
  return ___tracy_emit_zone_begin_callstack(location, 0, active);
}

KYMO_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t address, int32_t depth, int32_t active) {
  kymo_tracy_allocated_* location = KYMO_TRACY_POINTER_(kymo_tracy_allocated_, address);
  TracyCZoneCtx zone = {0, 0};
  if (location)
    zone = kymo_tracy_begin_named_(location->site, KYMO_TRACY_NAME_OF_(address), location->name_size, depth, active);
  free(location);
  return zone;
}

KYMO_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t address, int32_t active) {
  return ___tracy_emit_zone_begin_alloc_callstack(address, 0, active);
}

KYMO_INLINE_ void ___tracy_emit_zone_end(TracyCZoneCtx zone) {
  kymo_leave_(&zone.id);
}

KYMO_INLINE_ void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char* text, size_t size) {
  if (zone.id != 0) kymo_zone_text(text, size);
}

KYMO_INLINE_ void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char* text, size_t size) {
  if (zone.id != 0) kymo_zone_name(text, size);
}

KYMO_INLINE_ void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color) {
  if (zone.id != 0) kymo_zone_color(color & 0xffffffU);
}

KYMO_INLINE_ void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value) {
  if (zone.id != 0) kymo_zone_number(KYMO_CAST_(int64_t, value));
}

/* Declares `text`, and formats the arguments after `format` into it. */
#define KYMO_TRACY_FORMAT_(text, format)                                     \
  char text[KYMO_TRACY_TEXT_BYTES_];                                         \
  va_list arguments;                                                         \
  va_start(arguments, format);                                               \
  if (vsnprintf(text, sizeof text, format, arguments) < 0) (text)[0] = '\0'; \
  va_end(arguments)

KYMO_TRACY_FUNCTION_ __attribute__((format(printf, 2, 3))) void ___tracy_emit_zone_text_fmt(TracyCZoneCtx zone,
                                                                                            const char* format, ...) {
  if (zone.id != 0) {
    KYMO_TRACY_FORMAT_(text, format);
    kymo_zone_text(text, KYMO_C_STRING);
  }
}

KYMO_TRACY_FUNCTION_ __attribute__((format(printf, 2, 3))) void ___tracy_emit_zone_name_fmt(TracyCZoneCtx zone,
                                                                                            const char* format, ...) {
  if (zone.id != 0) {
    KYMO_TRACY_FORMAT_(text, format);
    kymo_zone_name(text, KYMO_C_STRING);
  }
}

/* Once the table is full, a new fiber's zones are its thread's. */
KYMO_TRACY_FUNCTION_ void ___tracy_fiber_enter(const char* name) {
  const size_t slot = kymo_tracy_slot_(kymo_tracy_fibers_, name, KYMO_TRACY_SLOTS_);
  if (slot == KYMO_TRACY_SLOTS_) {
    kymo_task_leave();
    return;
  }
  if (kymo_tracy_tasks_[slot].id == 0) kymo_task_create(&kymo_tracy_tasks_[slot], name);
  kymo_task_enter(&kymo_tracy_tasks_[slot]);
}

KYMO_TRACY_FUNCTION_ void ___tracy_fiber_leave(void) {
  kymo_task_leave();
}

/* NOLINTEND */

#endif
