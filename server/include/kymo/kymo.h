/* Kymo's API for C99 and later. C++ programs include <kymo/kymo.hpp>.
 *
 * Quick start
 *
 *     #include <kymo/kymo.h>
 *
 *     void update(void) {
 *       KYMO_FUNCTION();                    a zone until the end of the scope
 *       KYMO_COUNTER("entities", count);
 *     }
 *
 * Link with -lkymo and run `kymo view -- ./program`, or start the program as usual and connect at any time.
 * No set-up call is needed. Define KYMO_DISABLE and everything compiles to nothing, with no library to link.
 *
 * Everything here may be called from any thread, and the macros also from a signal handler inside KYMO_INTERRUPT.
 * A `name` or `unit` must be a compile-time constant. Other text is copied at once, up to 16 KiB. Colours are 0xRRGGBB,
 * and 0 picks one from the name. Names that end in an underscore are not API.
 */
#ifndef KYMO_KYMO_H
#define KYMO_KYMO_H

#include <stddef.h>
#include <stdint.h>

/* ---- Zones: nested intervals on a thread ---- */

/* Until the end of the scope. */
#define KYMO_ZONE(name) KYMO_ZONE_COLORED(name, 0)
#define KYMO_ZONE_COLORED(name, color) KYMO_ZONE_(KYMO_UNIQUE_, name, color, 0)
/* The same, named after the function, with its class or innermost namespace: "World::update". */
#define KYMO_FUNCTION() KYMO_ZONE_(KYMO_UNIQUE_, __func__, 0, KYMO_SITE_QUALIFY)
/* The same, named at run time: by a C string, or in C++ by anything with data() and size(). */
#define KYMO_ZONE_DYNAMIC(text) KYMO_ZONE_DYNAMIC_(KYMO_UNIQUE_, text)

/* Until the matching KYMO_END on the same thread, which may be in another function. */
#define KYMO_BEGIN(name) KYMO_BEGIN_COLORED(name, 0)
#define KYMO_BEGIN_COLORED(name, color) KYMO_AT_SITE_(name, color, "", kymo_begin_(&kymo_site_, KYMO_BEGIN_KIND_))
#define KYMO_BEGIN_DYNAMIC(text) KYMO_AT_SITE_("", 0, "", KYMO_BEGIN_TEXT_(&kymo_site_, text, 0))
#define KYMO_END() KYMO_ALWAYS_(kymo_end_(KYMO_END_KIND_))

/* These describe the thread's innermost open zone. A zone may have several texts and numbers. */
#define KYMO_ZONE_TEXT(text) KYMO_ALWAYS_(KYMO_TEXT_(text))
#define KYMO_ZONE_NUMBER(integer) KYMO_ALWAYS_(kymo_zone_number(KYMO_CAST_(int64_t, integer)))
#define KYMO_ZONE_COLOR(color) KYMO_ALWAYS_(kymo_zone_color(color))
/* Renames it. Do that before the zone's work: once its begin has been sent, the name is only a text on the zone. */
#define KYMO_ZONE_NAME(text) KYMO_ALWAYS_(KYMO_RENAME_(text))

/* An attribute of the innermost zone, to group and filter by. The `key` is a constant. The `value` is an integer, a
 * real number, a boolean or a run-time text. */
#define KYMO_ARG(key, value) KYMO_ARG_(key, "", KYMO_OF_ZONE, 0, value)
/* The same for an open span, for a kymo_task that has been created, and for the thread's next message. */
#define KYMO_SPAN_ARG(name, id, key, value) KYMO_ARG_(key, name, KYMO_OF_SPAN, KYMO_CAST_(uint64_t, id), value)
#define KYMO_TASK_ARG(task, key, value) KYMO_ARG_(key, "", KYMO_OF_TASK, (task)->id, value)
#define KYMO_MESSAGE_ARG(key, value) KYMO_ARG_(key, "", KYMO_OF_MESSAGE, 0, value)

/* In a signal handler: a yellow zone until the end of the scope, on a track beside the thread's. Other macros may be
 * used inside it. It never waits for a reader. Do not leave it by longjmp. */
#define KYMO_INTERRUPT(name) KYMO_INTERRUPT_(KYMO_UNIQUE_, name)

/* ---- Frames, counters and messages ---- */

/* A boundary: one frame of this name ends, and the next begins. */
#define KYMO_FRAME(name) KYMO_AT_SITE_(name, 0, "", kymo_frame(&kymo_site_))

/* A picture of the frame that is under way at `time`, which is 0 for now or on kymo_now's clock. `pixels` has rows of
 * RGBA with no gaps. It is scaled down to 32,752 pixels or fewer, which takes 16 KiB of the thread's stack. */
#define KYMO_FRAME_IMAGE(pixels, width, height, is_bottom_up, time) \
  KYMO_ALWAYS_(kymo_frame_image(pixels, width, height, is_bottom_up, time))

/* A point on a chart. Integers that fit int64_t stay exact. The units "bytes" and "ns" are scaled; others are shown as
 * they are. */
#define KYMO_COUNTER(name, number) KYMO_COUNTER_UNIT(name, number, "")
#define KYMO_COUNTER_UNIT(name, number, unit) KYMO_AT_SITE_(name, 0, unit, KYMO_COUNT_(&kymo_site_, number))

#define KYMO_MESSAGE(text) KYMO_MESSAGE_COLORED(text, 0)
#define KYMO_MESSAGE_COLORED(text, color) KYMO_ALWAYS_(KYMO_SAY_(text, color))

/* ---- States and signals ---- */

/* The variable has this value, a run-time text, until any thread of the process gives it another. */
#define KYMO_STATE(name, value) KYMO_AT_SITE_(name, 0, "", KYMO_SET_(&kymo_site_, value))
/* The same, and this value, a constant, is the neutral one: green, where the others are red. */
#define KYMO_STATE_NEUTRAL(name, value) KYMO_AT_SITE_(name, 0, value, KYMO_SET_(&kymo_site_, value))

/* Auxiliary tracks. `time` is 0 for now, or on kymo_now's clock and within the last hour. */
#define KYMO_DIGITAL(name, level, time) KYMO_AT_SITE_(name, 0, "", kymo_digital(&kymo_site_, (level) ? 1 : 0, time))
#define KYMO_ANALOG(name, number, unit, time) \
  KYMO_AT_SITE_(name, 0, unit, kymo_analog(&kymo_site_, KYMO_CAST_(double, number), time))
#define KYMO_PACKET(name, data, size, time) KYMO_AT_SITE_(name, 0, "", kymo_packet(&kymo_site_, data, size, time))

/* ---- Spans and flows. An `id` is any 64-bit integer that no other open one of that name has. ---- */

/* Spans may overlap, and end on any thread of the process. */
#define KYMO_SPAN_BEGIN(name, id) KYMO_PHASE_(kymo_span, name, id, KYMO_PHASE_BEGIN)
#define KYMO_SPAN_END(name, id) KYMO_PHASE_(kymo_span, name, id, KYMO_PHASE_END)

/* An arrow from the innermost zone here to that of the next step or the end, in any process of the capture. */
#define KYMO_FLOW_BEGIN(name, id) KYMO_PHASE_(kymo_flow, name, id, KYMO_PHASE_BEGIN)
#define KYMO_FLOW_STEP(name, id) KYMO_PHASE_(kymo_flow, name, id, KYMO_PHASE_STEP)
#define KYMO_FLOW_END(name, id) KYMO_PHASE_(kymo_flow, name, id, KYMO_PHASE_END)

/* ---- Your own locks; <kymo/locks.hpp> wraps the standard ones. Locks of one name are shown together. ---- */

/* Around the part that blocks, once a first try has failed. `flags` is 0, or a sum of those below. */
#define KYMO_LOCK_WAIT(name, address, flags) KYMO_AT_SITE_(name, 0, "", kymo_lock_wait(&kymo_site_, address, flags))
#define KYMO_LOCK_WAITED() KYMO_ALWAYS_(kymo_lock_waited())
/* After it has been taken, and before it is given back. */
#define KYMO_LOCK_ACQUIRE(name, address) KYMO_LOCK_(name, address, KYMO_ACQUIRE)
#define KYMO_LOCK_SHARE(name, address) KYMO_LOCK_(name, address, KYMO_SHARE)
#define KYMO_LOCK_RELEASE(name, address) KYMO_LOCK_(name, address, KYMO_RELEASE)
/* Before waking those who wait for something that nobody holds. */
#define KYMO_LOCK_NOTIFY(name, address) KYMO_AT_SITE_(name, 0, "", kymo_lock_notify(&kymo_site_, address))

#define KYMO_WAIT_SHARED 1U
#define KYMO_WAIT_TIMED 2U /* it may give up, and so is no part of a deadlock */
#define KYMO_WAIT_IDLE 4U  /* for work or news, as on a condition: no contention */

/* ---- Memory: after a block has been allocated, and before it is freed. A null address is ignored. ---- */

#define KYMO_ALLOCATE(pool, address, size) KYMO_AT_SITE_(pool, 0, "", kymo_allocate(&kymo_site_, address, size))
#define KYMO_FREE(pool, address) KYMO_AT_SITE_(pool, 0, "", kymo_free(&kymo_site_, address))
/* All of the pool's blocks are freed at once, as in an arena. */
#define KYMO_DISCARD(pool) KYMO_AT_SITE_(pool, 0, "", kymo_discard(&kymo_site_))

/* ---- Call stacks. They need no frame pointers, and -g gives them lines. ---- */

/* Records the thread's native stack, as a message. The details of the innermost zone show its first one. */
#define KYMO_STACK() KYMO_IN_FRAME_(KYMO_ALWAYS_(kymo_stack()))
#define KYMO_ZONE_WITH_STACK(name) \
  KYMO_ZONE(name);                 \
  KYMO_STACK()
#define KYMO_MESSAGE_WITH_STACK(text) KYMO_IN_FRAME_(KYMO_MESSAGE(text); KYMO_STACK())
/* The block counts under its stack, and not under the open zones. */
#define KYMO_ALLOCATE_WITH_STACK(pool, address, size) \
  KYMO_IN_FRAME_(KYMO_AT_SITE_(pool, 0, "", kymo_allocate_with_stack(&kymo_site_, address, size)))

/* ---- Zones with your own timestamps, on a kymo_track: see below. <kymo/vulkan.h> and <kymo/opengl.h> use these. ----
 */

/* A zone that has ended, in ticks of the track's clock. Give it at any later time, from any thread, and in any order.
 * Zones nest by their times. `submission` is what kymo_track_submit returned for its work, or 0. */
#define KYMO_TRACK_ZONE(track, name, begin, end, submission) \
  KYMO_AT_SITE_(name, 0, "", kymo_track_zone(track, &kymo_site_, begin, end, submission, 0, "", 0))
#define KYMO_TRACK_ZONE_DYNAMIC(track, text, begin, end, submission) \
  KYMO_AT_SITE_("", 0, "", KYMO_TRACK_TEXT_(track, &kymo_site_, begin, end, submission, text))

/* A zone of the thread, until the end of the scope, in which it waits for the GPU, or for the display. A frame's CPU
 * time leaves these out. */
#define KYMO_GPU_WAIT(name) KYMO_GPU_WAIT_(KYMO_UNIQUE_, name, KYMO_WAIT_FOR_GPU)
#define KYMO_PRESENT_WAIT(name) KYMO_GPU_WAIT_(KYMO_UNIQUE_, name, KYMO_WAIT_FOR_PRESENT)

#ifdef KYMO_DISABLE
#define KYMO_API_ static inline __attribute__((unused))
#define KYMO_OR_(nothing) nothing
#else
#define KYMO_API_ __attribute__((visibility("default")))
#define KYMO_OR_(nothing) ;
#endif

/* Or GCC warns of a pointer to memory that has not been written yet. */
#if !defined(__clang__) && __GNUC__ >= 11
#define KYMO_UNREAD_(argument) __attribute__((access(none, argument)))
#else
#define KYMO_UNREAD_(argument)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */

/* ---- Threads ---- */

/* Names the calling thread, in up to 63 bytes. Without it, a thread has the name that the system gave it. */
KYMO_API_ void kymo_thread_name(const char* name) KYMO_OR_({ (void)name; })

/* ---- Control: all optional ---- */

/* Starts the server now, not at the first event, or again after kymo_stop. Returns 1 if it runs. */
KYMO_API_ int kymo_start(void) KYMO_OR_({ return 0; })
/* Stops recording on all threads. Zones that are open stop here, and count as unfinished. */
KYMO_API_ void kymo_pause(void) KYMO_OR_({})
KYMO_API_ void kymo_resume(void) KYMO_OR_({})
/* Returns once all events so far have been handed to every client and to KYMO_OUTPUT. It gives up on a slow client that
 * is not lossless after 3 s at most. */
KYMO_API_ void kymo_flush(void) KYMO_OR_({})
/* Sends everything, closes all connections and ends the server's thread. Events are ignored until kymo_start. */
KYMO_API_ void kymo_stop(void) KYMO_OR_({})
/* How many are receiving the events: clients, a launcher and KYMO_OUTPUT. */
KYMO_API_ int kymo_connections(void) KYMO_OR_({ return 0; })

/* ---- Snapshots: the history and the following second go to a numbered file, with no viewer ---- */

/* Takes one, bookmarked here with that title, and returns 1 once the history is in the file. Returns 0 during the
 * cool-down, at the cap, or while not recording. */
KYMO_API_ int kymo_snapshot(const char* title) KYMO_OR_({ (void)title; return 0; })
/* Takes one whenever a frame or a zone of that name lasts longer, but not a task's zone. 0 takes the budget away. */
KYMO_API_ void kymo_budget(const char* name, int64_t nanoseconds) KYMO_OR_({ (void)name; (void)nanoseconds; })

/* ---- Parameters: values that a connected viewer can change ---- */

#define KYMO_PARAMETER_NUMBER 0U
#define KYMO_PARAMETER_SWITCH 1U  /* 0 or 1 */
#define KYMO_PARAMETER_TRIGGER 2U /* a button; each press adds 1 */

/* Registers the parameter, and returns its value: `initial`, until a viewer changes it. Call it wherever the value is
 * needed. The first call, and the first after each change, record the value. A process can have 256 parameters. */
KYMO_API_ int64_t kymo_parameter(const char* name, uint32_t kind, int64_t initial)
    KYMO_OR_({ (void)name; (void)kind; return initial; })
/* Returns how many changes there have been, as soon as that is not `seen`, or after `timeout` nanoseconds. With
 * KYMO_DISABLE it returns at once. */
KYMO_API_ uint32_t kymo_parameter_wait(uint32_t seen, int64_t timeout) KYMO_OR_({ (void)timeout; return seen; })

/* ---- Tasks: fibers and coroutines, whose zones stay open while they are suspended ---- */

/* Keep it with the fiber or the coroutine. Tasks of one name share rows, and their zones are counted under it. */
typedef struct kymo_task {
  struct kymo_site* site;
  uint64_t id;
  uint32_t entries;
} kymo_task;

/* It is ready to run. */
KYMO_API_ void kymo_task_create(kymo_task* task, const char* name) KYMO_OR_({ (void)task; (void)name; })
/* From here on the calling thread's zones are the task's. Any other task that it was running now waits. */
KYMO_API_ void kymo_task_enter(kymo_task* task) KYMO_OR_({ (void)task; })
/* The calling thread's task now waits. Call it before another thread can enter that. */
KYMO_API_ void kymo_task_leave(void) KYMO_OR_({})
/* From any thread: what it waited for has come. A running task is ready as soon as it is left. */
KYMO_API_ void kymo_task_ready(kymo_task* task) KYMO_OR_({ (void)task; })
/* Once it has been left for the last time. */
KYMO_API_ void kymo_task_destroy(kymo_task* task) KYMO_OR_({ (void)task; })

/* ---- Time ---- */

/* Nanoseconds of CLOCK_MONOTONIC_RAW. */
KYMO_API_ int64_t kymo_now(void) KYMO_OR_({ return 0; })

/* ---- Flow ids from a W3C traceparent header. These only compute, and so also work with KYMO_DISABLE. ---- */

/* `header` is the header's value, and `size` its length or KYMO_C_STRING. Both return 0 if it is null or not valid. */
/* The id of one call: the sender begins a flow with it, and the receiver continues that flow. */
static inline uint64_t kymo_traceparent_id(const char* header, size_t size);
/* The id of the call's whole trace. It stays the same where a proxy gives the call another parent. */
static inline uint64_t kymo_traceparent_trace_id(const char* header, size_t size);

/* ---- Tracks with a clock of their own: a GPU's queue, DMA, an audio device, a simulation ---- */

/* Keep it for as long as you give it zones. Its members belong to the library, and it needs no clean-up. */
typedef struct kymo_track {
  struct kymo_site* site;
  double tick;
  uint32_t bits;
  uint32_t is_locked;
  uint64_t ticks;
  int64_t time;
  int64_t error;
  int64_t sent;
} kymo_track;

/* Kinds of track. Only those of a GPU count as a frame's GPU time. */
#define KYMO_TRACK_GPU 0U
#define KYMO_TRACK_OTHER 1U

/* `tick` is the length of a tick in nanoseconds, or 0 if that varies. The clock wraps around after `bits` bits, at
 * most 64. Tracks of one name are the same track. */
KYMO_API_ void kymo_track_create(kymo_track* track, const char* name, uint32_t kind, double tick, uint32_t bits)
    KYMO_OR_({ (void)track; (void)name; (void)kind; (void)tick; (void)bits; })
/* The track's clock read `ticks` between these two readings of kymo_now. A few of these a second keep the clocks
 * aligned. Without any, zones are placed by when they were submitted and given. */
KYMO_API_ void kymo_track_calibrate(kymo_track* track, uint64_t ticks, int64_t before, int64_t after)
    KYMO_OR_({ (void)track; (void)ticks; (void)before; (void)after; })
/* Call it just before work is handed to the device. An arrow leads from here to the first zone with this number. */
KYMO_API_ uint64_t kymo_track_submit(kymo_track* track) KYMO_OR_({ (void)track; return 0; })
/* All zones that began before `time`, on kymo_now's clock, have been given. Without this call, a live view waits half a
 * second for stragglers. */
KYMO_API_ void kymo_track_complete(kymo_track* track, int64_t time) KYMO_OR_({ (void)track; (void)time; })

#define KYMO_FAULT_NO_TIMESTAMPS 0U /* the device has none */
#define KYMO_FAULT_LOST 1U          /* the device was lost */
#define KYMO_FAULT_FULL 2U          /* no query was left */
#define KYMO_FAULT_DISJOINT 3U      /* the clock jumped */
#define KYMO_FAULT_BACKWARDS 4U     /* a timestamp was before the previous one */
#define KYMO_FAULT_NOT_TIMED 5U     /* any other reason */
#define KYMO_FAULT_UNREAD 6U        /* the device was closed first, which is not counted */

/* Counts a fault. Unless `submission` is 0, its work has no times, and the track is unknown from its submit until now. */
KYMO_API_ void kymo_track_fault(kymo_track* track, uint32_t fault, uint64_t submission)
    KYMO_OR_({ (void)track; (void)fault; (void)submission; })

/* ---- What the macros call; bindings for other languages can use these ---- */

/* A place in the source. It is copied on first use, so it may be in a plugin that is later unloaded. */
typedef struct kymo_site {
  uint32_t id; /* starts as 0, and then belongs to the library */
  uint32_t line;
  uint32_t color;
  uint32_t flags;
  const char* name;
  const char* function;
  const char* file;
  const char* unit;
} kymo_site;

/* clang-format on */

/* A KYMO_INTERRUPT that is under way. It belongs to the library. */
typedef struct kymo_interrupt {
  void* lane;
  uint32_t scope;
} kymo_interrupt;

/* As a site's flag: put before its name the scope that `function` shows it in. */
#define KYMO_SITE_QUALIFY 1U

/* As a `size`: the text ends at its first NUL. */
#define KYMO_C_STRING SIZE_MAX

#define KYMO_PHASE_BEGIN 0U
#define KYMO_PHASE_STEP 1U
#define KYMO_PHASE_END 2U

#define KYMO_WAIT_FOR_GPU 0U
#define KYMO_WAIT_FOR_PRESENT 1U

#define KYMO_OF_ZONE 0U
#define KYMO_OF_SPAN 1U
#define KYMO_OF_TASK 2U
#define KYMO_OF_MESSAGE 3U

#define KYMO_ACQUIRE 0x4aU
#define KYMO_SHARE 0x4bU
#define KYMO_RELEASE 0x4cU

#ifndef KYMO_DISABLE
/* A site for a name that is known only at run time, which lasts as long as the process. Past 16,384 of them, it is one
 * named "(too many names)". */
KYMO_API_ kymo_site* kymo_named_site(const char* name, const char* unit);
/* The same with a function, a file, a line and a colour too, all of which are copied from `like`. */
KYMO_API_ kymo_site* kymo_find_site(const kymo_site* like);
/* A begin returns what kymo_end takes to close that very zone. A zone that is not `scoped` ends with kymo_end(0). */
KYMO_API_ uint32_t kymo_begin(kymo_site* site, int scoped);
KYMO_API_ uint32_t kymo_begin_named(kymo_site* site, const char* name, size_t size, int scoped);
KYMO_API_ void kymo_end(uint32_t scope);
KYMO_API_ void kymo_zone_text(const char* text, size_t size);
KYMO_API_ void kymo_zone_name(const char* name, size_t size);
KYMO_API_ void kymo_zone_number(int64_t number);
KYMO_API_ void kymo_zone_color(uint32_t color);
/* The site's name is the key, and for a span its unit is the span's name. `owner` is one of the KYMO_OF_ constants, and
 * `id` is that of a span or a task. An unsigned integer above INT64_MAX is stored as its digits. */
KYMO_API_ void kymo_arg_integer(kymo_site* site, uint32_t owner, uint64_t id, int64_t value);
KYMO_API_ void kymo_arg_unsigned(kymo_site* site, uint32_t owner, uint64_t id, uint64_t value);
KYMO_API_ void kymo_arg_real(kymo_site* site, uint32_t owner, uint64_t id, double value);
KYMO_API_ void kymo_arg_boolean(kymo_site* site, uint32_t owner, uint64_t id, int value);
KYMO_API_ void kymo_arg_text(kymo_site* site, uint32_t owner, uint64_t id, const char* text, size_t size);
KYMO_API_ void kymo_frame(kymo_site* site);
KYMO_API_ void kymo_frame_image(const void* pixels, uint32_t width, uint32_t height, int is_bottom_up, int64_t time);
KYMO_API_ void kymo_counter_integer(kymo_site* site, int64_t value);
KYMO_API_ void kymo_counter_real(kymo_site* site, double value);
KYMO_API_ void kymo_message(const char* text, size_t size, uint32_t color);
KYMO_API_ kymo_interrupt kymo_interrupt_begin(kymo_site* site);
KYMO_API_ void kymo_interrupt_end(const kymo_interrupt* interrupt);
KYMO_API_ void kymo_state(kymo_site* site, const char* value, size_t size);
KYMO_API_ void kymo_digital(kymo_site* site, int level, int64_t time);
KYMO_API_ void kymo_analog(kymo_site* site, double value, int64_t time);
KYMO_API_ void kymo_packet(kymo_site* site, const void* data, size_t size, int64_t time);
KYMO_API_ void kymo_span(kymo_site* site, uint64_t id, uint32_t phase);
KYMO_API_ void kymo_flow(kymo_site* site, uint64_t id, uint32_t phase);
/* `step` is KYMO_ACQUIRE, KYMO_SHARE or KYMO_RELEASE. */
KYMO_API_ void kymo_lock(kymo_site* site, const volatile void* address, uint32_t step);
KYMO_API_ void kymo_lock_wait(kymo_site* site, const volatile void* address, uint32_t flags);
KYMO_API_ void kymo_lock_waited(void);
KYMO_API_ void kymo_lock_notify(kymo_site* site, const volatile void* address);
KYMO_API_ void kymo_allocate(kymo_site* site, const void* address, size_t size) KYMO_UNREAD_(2);
KYMO_API_ void kymo_allocate_with_stack(kymo_site* site, const void* address, size_t size) KYMO_UNREAD_(2);
KYMO_API_ void kymo_stack(void);
KYMO_API_ void kymo_free(kymo_site* site, const void* address) KYMO_UNREAD_(2);
KYMO_API_ void kymo_discard(kymo_site* site);
/* `level` is 0, or 1 for an outermost zone, 2 for its children, and so on. It decides the nesting where times are
 * equal; give such zones in the order of their begins. An empty `name` means the site's. */
KYMO_API_ void kymo_track_zone(kymo_track* track, kymo_site* site, uint64_t begin, uint64_t end, uint64_t submission,
                               uint32_t level, const char* name, size_t size);
/* Around a wait. `what` is KYMO_WAIT_FOR_GPU or KYMO_WAIT_FOR_PRESENT. */
KYMO_API_ void kymo_gpu_wait(kymo_site* site, uint32_t what);
KYMO_API_ void kymo_gpu_waited(kymo_site* site);
#endif

#ifdef __cplusplus
}
#endif

#include "detail.h"

#endif
