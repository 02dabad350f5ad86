/* The inline hot path and the workings of the macros. Include <kymo/kymo.h>, not this.
 *
 * All of the ABI that programs compile in is here: the thread-local kymo_thread_v1, the lane that it points to, and the
 * twelve bytes of a begin or an end (a 32-bit site id << 8 | kind, then 64-bit ticks). A lock's step has its 64-bit
 * address after those. An integer attribute has its value there, and ticks of 0, since it needs no time.
 */
#ifndef KYMO_DETAIL_H
#define KYMO_DETAIL_H

#include <stdint.h>

#ifdef __cplusplus
#define KYMO_CAST_(type, value) static_cast<type>(value)
#define KYMO_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#else
#define KYMO_CAST_(type, value) ((type)(value))
#define KYMO_ADDRESS_(pointer) ((uintptr_t)(pointer))
#endif

#define KYMO_JOIN_NOW_(left, right) left##right
#define KYMO_JOIN_(left, right) KYMO_JOIN_NOW_(left, right)
#define KYMO_UNIQUE_ KYMO_JOIN_(kymo_zone_, __COUNTER__)
#define KYMO_PHASE_(function, name, id, phase) \
  KYMO_AT_SITE_(name, 0, "", function(&kymo_site_, KYMO_CAST_(uint64_t, id), phase))
#define KYMO_LOCK_(name, address, step) KYMO_AT_SITE_(name, 0, "", kymo_lock_(&kymo_site_, address, step))

#define KYMO_HELPER_ static inline __attribute__((no_instrument_function, unused))

/* Reads so many lower-case hexadecimal digits. Anything else sets `*is_bad`. */
KYMO_HELPER_ uint64_t kymo_hex_(const char* digits, int count, int* is_bad) {
  uint64_t value = 0;
  for (; count != 0; --count, ++digits) {
    const int is_decimal = *digits >= '0' && *digits <= '9' ? 1 : 0;
    if (is_decimal == 0 && (*digits < 'a' || *digits > 'f')) *is_bad = 1;
    value = value << 4U | (KYMO_CAST_(uint64_t, is_decimal != 0 ? *digits - '0' : *digits - 'a' + 10) & 15U);
  }
  return value;
}

/* VERSION-TRACE-PARENT-FLAGS, with 2, 32, 16 and 2 digits. A version after 00 may go on after another dash. Programs of
 * different releases must agree on the result, so the formula never changes. */
KYMO_HELPER_ uint64_t kymo_traceparent_(const char* text, size_t size, uint64_t parent_factor) {
  uint64_t version = 0;
  uint64_t high = 0;
  uint64_t low = 0;
  uint64_t parent = 0;
  uint64_t id = 0;
  int is_bad = 0;
  if (KYMO_ADDRESS_(text) == 0) return 0;
  if (size == KYMO_C_STRING) size = __builtin_strlen(text);
  for (; size > 55 && (*text == ' ' || *text == '\t'); --size) ++text;
  while (size > 55 && (text[size - 1] == ' ' || text[size - 1] == '\t')) --size;
  if (size < 55 || text[2] != '-' || text[35] != '-' || text[52] != '-') return 0;
  version = kymo_hex_(text, 2, &is_bad);
  high = kymo_hex_(text + 3, 16, &is_bad);
  low = kymo_hex_(text + 19, 16, &is_bad);
  parent = kymo_hex_(text + 36, 16, &is_bad);
  kymo_hex_(text + 53, 2, &is_bad);
  if (is_bad != 0 || version == 0xff || (high | low) == 0 || parent == 0) return 0;
  if (size != 55 && (version == 0 || text[55] != '-')) return 0;
  id = high * UINT64_C(0x9e3779b97f4a7c15) + low * UINT64_C(0xd1342543de82ef95) + parent * parent_factor;
  return id != 0 ? id : 1;
}

KYMO_HELPER_ uint64_t kymo_traceparent_id(const char* header, size_t size) {
  return kymo_traceparent_(header, size, 1);
}

KYMO_HELPER_ uint64_t kymo_traceparent_trace_id(const char* header, size_t size) {
  return kymo_traceparent_(header, size, 0);
}

#ifdef KYMO_DISABLE

/* Arguments are named but not evaluated, so that variables which only Kymo uses cause no warning. */
#define KYMO_IGNORE_(value) KYMO_CAST_(void, sizeof(KYMO_CAST_(void, value), 0))
#define KYMO_ZONE_(variable, name, color, flags) KYMO_IGNORE_(color)
#define KYMO_ZONE_DYNAMIC_(variable, text) KYMO_IGNORE_(text)
#define KYMO_INTERRUPT_(variable, name) KYMO_IGNORE_(0)
#define KYMO_AT_SITE_(name, color, unit, call) KYMO_IGNORE_(call)
#define KYMO_ALWAYS_(call) KYMO_IGNORE_(call)
#define KYMO_IN_FRAME_(statements) \
  do {                             \
    statements;                    \
  } while (0)
#define kymo_stack() 0
#define KYMO_BEGIN_TEXT_(site, text, scoped) text
#define KYMO_TEXT_(text) text
#define KYMO_RENAME_(text) text
#define kymo_discard(site) 0
#define kymo_frame_image(pixels, width, height, is_bottom_up, time) \
  (KYMO_CAST_(void, pixels), KYMO_CAST_(void, width), KYMO_CAST_(void, height), KYMO_CAST_(void, is_bottom_up), time)
#define KYMO_SAY_(text, color) (KYMO_CAST_(void, text), color)
#define KYMO_COUNT_(site, number) number
#define kymo_begin_(site, kind) 0
#define kymo_end_(word) 0
#define kymo_frame(site) 0
#define kymo_zone_number(number) number
#define kymo_zone_color(color) color
#define KYMO_SET_(site, value) value
#define kymo_digital(site, level, time) (KYMO_CAST_(void, level), time)
#define kymo_analog(site, value, time) (KYMO_CAST_(void, value), time)
#define kymo_packet(site, data, size, time) (KYMO_CAST_(void, data), KYMO_CAST_(void, size), time)
#define kymo_span(site, id, phase) id
#define kymo_flow(site, id, phase) id
#define kymo_lock_(site, address, step) address
#define kymo_lock_wait(site, address, flags) (KYMO_CAST_(void, address), flags)
#define kymo_lock_waited() 0
#define kymo_lock_notify(site, address) address
#define kymo_allocate(site, address, size) (KYMO_CAST_(void, address), size)
#define kymo_allocate_with_stack(site, address, size) kymo_allocate(site, address, size)
#define kymo_free(site, address) address
#define kymo_track_zone(track, site, begin, end, submission, level, name, size) \
  (KYMO_CAST_(void, track), KYMO_CAST_(void, begin), KYMO_CAST_(void, end), submission)
#define KYMO_TRACK_TEXT_(track, site, begin, end, submission, text) \
  (KYMO_CAST_(void, text), kymo_track_zone(track, site, begin, end, submission, 0, "", 0))
#define KYMO_GPU_WAIT_(variable, name, what) KYMO_IGNORE_(0)
#define KYMO_ARG_(key, span, owner, id, value) KYMO_IGNORE_((KYMO_CAST_(void, id), value))

#else

#if defined(__cplusplus) && defined(__clang__)
#define KYMO_CONSTANT_ __attribute__((require_constant_initialization))
#elif defined(__cplusplus) && __GNUC__ >= 10
#define KYMO_CONSTANT_ __constinit
#else
#define KYMO_CONSTANT_
#endif

#ifdef __cplusplus
#define KYMO_SIGNATURE_ __PRETTY_FUNCTION__
#else
#define KYMO_SIGNATURE_ __func__
#endif

#define KYMO_SITE_(variable, name, color, flags, unit) \
  KYMO_CONSTANT_ static kymo_site variable = {0, __LINE__, color, flags, name, KYMO_SIGNATURE_, __FILE__, unit}

#define KYMO_AT_SITE_(name, color, unit, call)    \
  do {                                            \
    KYMO_SITE_(kymo_site_, name, color, 0, unit); \
    call;                                         \
  } while (0)
#define KYMO_ALWAYS_(call) call
/* Keeps a last call from becoming a jump, which would take its caller off the stack. */
#define KYMO_IN_FRAME_(statements) \
  do {                             \
    statements;                    \
    __asm__ __volatile__("");      \
  } while (0)

#define KYMO_ZONE_(variable, name, color, flags)                   \
  KYMO_SITE_(KYMO_JOIN_(variable, _site), name, color, flags, ""); \
  KYMO_SCOPE_(variable, kymo_begin_(&KYMO_JOIN_(variable, _site), KYMO_BEGIN_KIND_ | KYMO_SCOPED_))
#define KYMO_ZONE_DYNAMIC_(variable, text)               \
  KYMO_SITE_(KYMO_JOIN_(variable, _site), "", 0, 0, ""); \
  KYMO_SCOPE_(variable, KYMO_BEGIN_TEXT_(&KYMO_JOIN_(variable, _site), text, 1))

#define KYMO_INTERRUPT_(variable, name)                                                \
  KYMO_SITE_(KYMO_JOIN_(variable, _site), name, 0xf5d90a, 0, "");                      \
  __attribute__((cleanup(kymo_interrupt_end), unused)) const kymo_interrupt variable = \
      kymo_interrupt_begin(&KYMO_JOIN_(variable, _site))

#define KYMO_GPU_WAIT_(variable, name, what)                                                      \
  KYMO_ZONE_(variable, name, 0, 0);                                                               \
  __attribute__((cleanup(kymo_end_wait_), unused)) kymo_site* const KYMO_JOIN_(variable, _wait) = \
      (kymo_gpu_wait(&KYMO_JOIN_(variable, _site), what), &KYMO_JOIN_(variable, _site))

#define KYMO_ARG_(key, span, owner, id, value)                                                 \
  do {                                                                                         \
    KYMO_CONSTANT_ static kymo_site kymo_site_ = {0, __LINE__, 0, 0, key, "", __FILE__, span}; \
    KYMO_ARG_FUNCTION_(value)(&kymo_site_, owner, id, value);                                  \
  } while (0)

/* kymo.hpp replaces these eight. */
#define KYMO_TRACK_TEXT_(track, site, begin, end, submission, text) \
  kymo_track_zone(track, site, begin, end, submission, 0, text, KYMO_C_STRING)
#define KYMO_SCOPE_(variable, begin) __attribute__((cleanup(kymo_leave_), unused)) const uint32_t variable = begin
#define KYMO_BEGIN_TEXT_(site, text, scoped) kymo_begin_named(site, text, KYMO_C_STRING, scoped)
#define KYMO_TEXT_(text) kymo_zone_text(text, KYMO_C_STRING)
#define KYMO_RENAME_(text) kymo_zone_name(text, KYMO_C_STRING)
#define KYMO_SAY_(text, color) kymo_message(text, KYMO_C_STRING, color)
#define KYMO_SET_(site, value) kymo_state(site, value, KYMO_C_STRING)
/* Half of one is more than zero only in a floating type, and one less than zero only in an unsigned one. The tests do
 * not evaluate `number`. */
#define KYMO_COUNT_(site, number)                                                   \
  ((1 ? 1 : (number)) / 2 > 0 ? kymo_counter_real(site, KYMO_CAST_(double, number)) \
                              : kymo_count_(site, KYMO_CAST_(int64_t, number), (1 ? 0 : (number)) - 1 > 0))

#define KYMO_BEGIN_KIND_ 0x01U
#define KYMO_END_KIND_ 0x02U
#define KYMO_SCOPED_ 0x20U
#define KYMO_INTEGER_KIND_ 0x40U
#define KYMO_INLINE_ static inline __attribute__((always_inline, no_instrument_function, unused))

#ifdef __cplusplus
extern "C" {
#endif

/* The thread may write an event at `cursor` while that is below `limit`, and publishes it by moving the cursor.
 * A limit of 0 means that nothing is being recorded. Any other limit that stops the cursor means: call the library. */
typedef struct kymo_lane_v1 {
  unsigned char* cursor;
  uintptr_t limit;
} kymo_lane_v1;

/* musl refuses to dlopen a library that uses the initial-exec model. */
#if defined(__GLIBC__) || !defined(__PIC__) || defined(__PIE__) || !__STDC_HOSTED__
extern __thread kymo_lane_v1* kymo_thread_v1 __attribute__((tls_model("initial-exec"), visibility("default")));
#else
extern __thread kymo_lane_v1* kymo_thread_v1 __attribute__((visibility("default")));
#endif

#ifdef __cplusplus
}
#endif

KYMO_INLINE_ uint64_t kymo_ticks_(void) {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t ticks;
  __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return 0; /* never recorded: without a cycle counter, the library keeps every event off the inline path */
#endif
}

KYMO_INLINE_ void kymo_put_(kymo_lane_v1* lane, unsigned char* cursor, uint32_t word) {
  const uint64_t ticks = kymo_ticks_();
  __builtin_memcpy(cursor, &word, sizeof word);
  __builtin_memcpy(cursor + sizeof word, &ticks, sizeof ticks);
  __atomic_store_n(&lane->cursor, cursor + sizeof word + sizeof ticks, __ATOMIC_RELEASE);
}

KYMO_INLINE_ uint32_t kymo_begin_(kymo_site* site, uint32_t kind) {
  kymo_lane_v1* lane = kymo_thread_v1;
  unsigned char* cursor = __atomic_load_n(&lane->cursor, __ATOMIC_RELAXED);
  const uintptr_t limit = __atomic_load_n(&lane->limit, __ATOMIC_RELAXED);
  if (__builtin_expect(KYMO_ADDRESS_(cursor) < limit, 1)) {
    const uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    if (__builtin_expect(id != 0, 1)) {
      kymo_put_(lane, cursor, id | kind);
      return id;
    }
  }
  return limit != 0 ? kymo_begin(site, (kind & KYMO_SCOPED_) != 0) : 0;
}

KYMO_INLINE_ void kymo_end_(uint32_t word) {
  kymo_lane_v1* lane = kymo_thread_v1;
  unsigned char* cursor = __atomic_load_n(&lane->cursor, __ATOMIC_RELAXED);
  const uintptr_t limit = __atomic_load_n(&lane->limit, __ATOMIC_RELAXED);
  if (__builtin_expect(KYMO_ADDRESS_(cursor) < limit, 1)) {
    kymo_put_(lane, cursor, word);
  } else if (limit != 0) {
    kymo_end(word & ~0xffU);
  }
}

/* Writes an event with a number. Returns 0 if the library must do that. */
KYMO_INLINE_ int kymo_put_number_(kymo_site* site, uint32_t kind, uint64_t number) {
  kymo_lane_v1* lane = kymo_thread_v1;
  unsigned char* cursor = __atomic_load_n(&lane->cursor, __ATOMIC_RELAXED);
  const uintptr_t limit = __atomic_load_n(&lane->limit, __ATOMIC_RELAXED);
  const uint32_t word = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE) | kind;
  if (__builtin_expect(KYMO_ADDRESS_(cursor) + sizeof number < limit && word != kind, 1)) {
    const uint64_t ticks = kind != KYMO_INTEGER_KIND_ ? kymo_ticks_() : 0;
    __builtin_memcpy(cursor, &word, sizeof word);
    __builtin_memcpy(cursor + sizeof word, &ticks, sizeof ticks);
    __builtin_memcpy(cursor + sizeof word + sizeof ticks, &number, sizeof number);
    __atomic_store_n(&lane->cursor, cursor + sizeof word + sizeof ticks + sizeof number, __ATOMIC_RELEASE);
    return 1;
  }
  return limit == 0;
}

KYMO_INLINE_ void kymo_lock_(kymo_site* site, const volatile void* address, uint32_t step) {
  if (kymo_put_number_(site, step, KYMO_ADDRESS_(address)) == 0) kymo_lock(site, address, step);
}

KYMO_INLINE_ void kymo_arg_integer_(kymo_site* site, uint32_t owner, uint64_t id, int64_t value) {
  if (owner != KYMO_OF_ZONE || kymo_put_number_(site, KYMO_INTEGER_KIND_, KYMO_CAST_(uint64_t, value)) == 0)
    kymo_arg_integer(site, owner, id, value);
}

KYMO_INLINE_ void kymo_arg_unsigned_(kymo_site* site, uint32_t owner, uint64_t id, uint64_t value) {
  if (owner != KYMO_OF_ZONE || value >> 63U != 0 || kymo_put_number_(site, KYMO_INTEGER_KIND_, value) == 0)
    kymo_arg_unsigned(site, owner, id, value);
}

KYMO_INLINE_ void kymo_arg_real_(kymo_site* site, uint32_t owner, uint64_t id, long double value) {
  kymo_arg_real(site, owner, id, KYMO_CAST_(double, value));
}

KYMO_INLINE_ void kymo_arg_float_(kymo_site* site, uint32_t owner, uint64_t id, float value) {
  kymo_arg_real(site, owner, id, KYMO_CAST_(double, value));
}

KYMO_INLINE_ void kymo_arg_string_(kymo_site* site, uint32_t owner, uint64_t id, const char* value) {
  kymo_arg_text(site, owner, id, value, KYMO_C_STRING);
}

/* KYMO_ARG_FUNCTION_ names the function for a value's type, and does not evaluate the value. */
#ifdef __cplusplus
#define KYMO_ARG_FUNCTION_(value) kymo_arg_
#define KYMO_ARG_FOR_(type, function)                                                     \
  KYMO_INLINE_ void kymo_arg_(kymo_site* site, uint32_t owner, uint64_t id, type value) { \
    function(site, owner, id, value);                                                     \
  }
extern "C++" {
KYMO_ARG_FOR_(bool, kymo_arg_boolean)
KYMO_ARG_FOR_(float, kymo_arg_float_)
KYMO_ARG_FOR_(double, kymo_arg_real)
KYMO_ARG_FOR_(long double, kymo_arg_real_)
KYMO_ARG_FOR_(unsigned long, kymo_arg_unsigned_)
KYMO_ARG_FOR_(unsigned long long, kymo_arg_unsigned_)
KYMO_ARG_FOR_(const char*, kymo_arg_string_)
template <typename Integer>
KYMO_INLINE_ auto kymo_arg_(kymo_site* site, uint32_t owner, uint64_t id, const Integer& value)
    -> decltype(void(static_cast<int64_t>(value))) {
  kymo_arg_integer_(site, owner, id, static_cast<int64_t>(value));
}
template <typename Text>
KYMO_INLINE_ auto kymo_arg_(kymo_site* site, uint32_t owner, uint64_t id, const Text& value)
    -> decltype(void(value.size())) {
  kymo_arg_text(site, owner, id, value.data(), value.size());
}
}
#else
/* clang-format off */
#define KYMO_ARG_FUNCTION_(value)                                                                                   \
  (__extension__ _Generic((value), _Bool: kymo_arg_boolean, float: kymo_arg_float_, double: kymo_arg_real,          \
                          long double: kymo_arg_real_, char*: kymo_arg_string_, const char*: kymo_arg_string_,      \
                          unsigned long: kymo_arg_unsigned_, unsigned long long: kymo_arg_unsigned_,                \
                          default: kymo_arg_integer_))
/* clang-format on */
#endif

KYMO_INLINE_ void kymo_count_(kymo_site* site, int64_t value, int is_unsigned) {
  if (is_unsigned != 0 && value < 0) {
    kymo_counter_real(site, KYMO_CAST_(double, KYMO_CAST_(uint64_t, value)));
  } else {
    kymo_counter_integer(site, value);
  }
}

KYMO_INLINE_ void kymo_end_wait_(kymo_site* const* site) {
  kymo_gpu_waited(*site);
}

KYMO_INLINE_ void kymo_leave_(const uint32_t* scope) {
  if (*scope != 0) kymo_end_(*scope | KYMO_END_KIND_ | KYMO_SCOPED_);
}

#endif
#endif
