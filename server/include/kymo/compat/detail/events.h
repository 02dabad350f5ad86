/* Tracy's C functions for frames, plots, messages, memory and the profiler itself. Include <tracy/TracyC.h>, not this.
 */
#ifndef KYMO_COMPAT_EVENTS_H
#define KYMO_COMPAT_EVENTS_H

#include "zones.h"

/* NOLINTBEGIN: the names are Tracy's, and the code is C. */

#define KYMO_TRACY_FRAMES_ 512U

#ifdef __cplusplus
extern "C" {
#endif

/* The times of the main frames' latest boundaries, for images that come some frames late. */
KYMO_TRACY_SHARED_(int64_t kymo_tracy_frame_times_[KYMO_TRACY_FRAMES_]);
KYMO_TRACY_SHARED_(uint64_t kymo_tracy_frame_count_);

#ifdef __cplusplus
}
#endif

KYMO_TRACY_FUNCTION_ void ___tracy_emit_frame_mark(const char* name) {
  if (name) {
    kymo_frame(kymo_named_site(name, ""));
    return;
  }
  KYMO_FRAME("frame");
  __atomic_store_n(
      &kymo_tracy_frame_times_[__atomic_fetch_add(&kymo_tracy_frame_count_, 1, __ATOMIC_RELAXED) % KYMO_TRACY_FRAMES_],
      kymo_now(), __ATOMIC_RELAXED);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_frame_mark_start(const char* name) {
  kymo_span(kymo_named_site(name, ""), 0, KYMO_PHASE_BEGIN);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_frame_mark_end(const char* name) {
  kymo_span(kymo_named_site(name, ""), 0, KYMO_PHASE_END);
}

/* An image from before the first boundary belongs to no frame. */
KYMO_TRACY_FUNCTION_ void ___tracy_emit_frame_image(const void* pixels, uint16_t width, uint16_t height,
                                                    uint8_t frames_ago, int32_t is_bottom_up) {
  const uint64_t count = __atomic_load_n(&kymo_tracy_frame_count_, __ATOMIC_RELAXED);
  int64_t time = 0;
#ifdef TRACY_NO_FRAME_IMAGE
  return;
#endif
  if (frames_ago != 0 && frames_ago >= count) return;
  if (frames_ago != 0) {
    time =
        __atomic_load_n(&kymo_tracy_frame_times_[(count - frames_ago - 1) % KYMO_TRACY_FRAMES_], __ATOMIC_RELAXED) / 2 +
        __atomic_load_n(&kymo_tracy_frame_times_[(count - frames_ago) % KYMO_TRACY_FRAMES_], __ATOMIC_RELAXED) / 2;
  }
  kymo_frame_image(pixels, width, height, is_bottom_up, time);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_plot(const char* name, double value) {
  kymo_counter_real(kymo_named_site(name, ""), value);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_plot_float(const char* name, float value) {
  ___tracy_emit_plot(name, KYMO_CAST_(double, value));
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_plot_int(const char* name, int64_t value) {
  kymo_counter_integer(kymo_named_site(name, ""), value);
}

/* The plot's values go on finding its site by the name alone. An id of 0 has the site's new members copied again.
 * The client reads the style of a chart from its site's function. */
KYMO_TRACY_FUNCTION_ void ___tracy_emit_plot_config(const char* name, int32_t format, int32_t has_steps,
                                                    int32_t is_filled, uint32_t color) {
  kymo_site* site = kymo_named_site(name, "");
  const char* unit = format == 1 ? "bytes" : format == 2 ? "%" : format == 3 ? "W" : "";
  const char* style =
      has_steps ? (is_filled ? "[steps, filled]" : "[steps]") : (is_filled ? "[sloped, filled]" : "[sloped]");
  color &= 0xffffffU;
  if (site->color == color && strcmp(site->unit, unit) == 0 && strcmp(site->function, style) == 0) return;
  site->color = color;
  site->unit = unit;
  site->function = style;
  __atomic_store_n(&site->id, 0, __ATOMIC_RELEASE);
}

KYMO_INLINE_ void ___tracy_emit_logString(int8_t severity, int32_t color, int32_t depth, size_t size,
                                          const char* text) {
  if (severity != TracyMessageSeverityInfo) {
    KYMO_MESSAGE_ARG("severity", severity == TracyMessageSeverityTrace     ? "trace"
                                 : severity == TracyMessageSeverityDebug   ? "debug"
                                 : severity == TracyMessageSeverityWarning ? "warning"
                                 : severity == TracyMessageSeverityError   ? "error"
                                                                           : "fatal");
  }
  kymo_message(text, size, KYMO_CAST_(uint32_t, color) & 0xffffffU);
  kymo_tracy_stack_(depth);
}

#define ___tracy_emit_logStringL(severity, color, depth, text) \
  ___tracy_emit_logString(severity, color, depth, KYMO_C_STRING, text)
#define ___tracy_emit_messageC(text, size, color, depth) \
  ___tracy_emit_logString(TracyMessageSeverityInfo, KYMO_CAST_(int32_t, color), depth, size, text)
#define ___tracy_emit_message(text, size, depth) ___tracy_emit_messageC(text, size, 0, depth)
#define ___tracy_emit_messageLC(text, color, depth) ___tracy_emit_messageC(text, KYMO_C_STRING, color, depth)
#define ___tracy_emit_messageL(text, depth) ___tracy_emit_messageLC(text, 0, depth)
#define ___tracy_emit_message_appinfo(text, size) kymo_message(text, size, 0)

KYMO_TRACY_FUNCTION_ kymo_site* kymo_tracy_pool_(const char* name) {
  static kymo_site unnamed = {0, 0, 0, 0, "memory", "", "", ""};
  return name ? kymo_named_site(name, "") : &unnamed;
}

KYMO_INLINE_ KYMO_UNREAD_(1) void kymo_tracy_allocate_(const void* address, size_t size, int32_t depth,
                                                       const char* pool) {
  if (KYMO_TRACY_HAS_STACKS_ && depth > 0) {
    KYMO_IN_FRAME_(kymo_allocate_with_stack(kymo_tracy_pool_(pool), address, size));
  } else {
    kymo_allocate(kymo_tracy_pool_(pool), address, size);
  }
}
#define KYMO_TRACY_FREE_(address, pool) kymo_free(kymo_tracy_pool_(pool), address)

/* Before Tracy 0.14, these had a parameter `secure`, which came just before the pool's name. */
#define KYMO_TRACY_FIRST_(first, ...) first
#define KYMO_TRACY_THIRD_(first, second, third, ...) third
#define KYMO_TRACY_SECOND_(first, second) second
#define KYMO_TRACY_ONLY_(only) only
#define KYMO_TRACY_LAST_(...) KYMO_TRACY_THIRD_(__VA_ARGS__, KYMO_TRACY_SECOND_, KYMO_TRACY_ONLY_, 0)(__VA_ARGS__)
#define ___tracy_emit_memory_alloc(address, ...) \
  kymo_tracy_allocate_(address, KYMO_TRACY_FIRST_(__VA_ARGS__, 0), 0, KYMO_TRACY_NULL_)
#define ___tracy_emit_memory_alloc_callstack(address, size, ...) \
  kymo_tracy_allocate_(address, size, KYMO_TRACY_FIRST_(__VA_ARGS__, 0), KYMO_TRACY_NULL_)
#define ___tracy_emit_memory_alloc_named(address, size, ...) \
  kymo_tracy_allocate_(address, size, 0, KYMO_TRACY_LAST_(__VA_ARGS__))
#define ___tracy_emit_memory_alloc_callstack_named(address, size, depth, ...) \
  kymo_tracy_allocate_(address, size, depth, KYMO_TRACY_LAST_(__VA_ARGS__))
#define ___tracy_emit_memory_free(...) KYMO_TRACY_FREE_(KYMO_TRACY_FIRST_(__VA_ARGS__, 0), KYMO_TRACY_NULL_)
#define ___tracy_emit_memory_free_callstack(address, ...) KYMO_TRACY_FREE_(address, KYMO_TRACY_NULL_)
#define ___tracy_emit_memory_free_named(address, ...) KYMO_TRACY_FREE_(address, KYMO_TRACY_LAST_(__VA_ARGS__))
#define ___tracy_emit_memory_free_callstack_named(address, depth, ...) \
  KYMO_TRACY_FREE_(address, KYMO_TRACY_LAST_(__VA_ARGS__))
#define ___tracy_emit_memory_discard(pool) kymo_discard(kymo_tracy_pool_(pool))
#define ___tracy_emit_memory_discard_callstack(pool, depth) ___tracy_emit_memory_discard(pool)

KYMO_TRACY_FUNCTION_ int32_t ___tracy_connected(void) {
  return kymo_connections() != 0;
}

/* The recorder decides on samples, with --sample. */
KYMO_TRACY_FUNCTION_ int ___tracy_begin_sampling_profiling(void) {
  return 0;
}

#define ___tracy_end_sampling_profiling() KYMO_CAST_(void, 0)
#define ___tracy_startup_profiler() KYMO_CAST_(void, kymo_start())
#define ___tracy_shutdown_profiler() kymo_stop()
#define ___tracy_profiler_started() 1
#define ___tracy_get_time() kymo_now()
#define ___tracy_set_thread_name(name) kymo_thread_name(name)

/* NOLINTEND */

#endif
