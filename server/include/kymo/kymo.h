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

/* In a signal handler: a yellow zone until the end of the scope, on a track beside the thread's. Other macros may be
 * used inside it. It never waits for a reader. Do not leave it by longjmp. */
#define KYMO_INTERRUPT(name) KYMO_INTERRUPT_(KYMO_UNIQUE_, name)

/* ---- Frames, counters and messages ---- */

/* A boundary: one frame of this name ends, and the next begins. */
#define KYMO_FRAME(name) KYMO_AT_SITE_(name, 0, "", kymo_frame(&kymo_site_))

/* A point on a chart. Integers stay exact. The units "bytes" and "ns" are scaled; others are shown as they are. */
#define KYMO_COUNTER(name, number) KYMO_COUNTER_UNIT(name, number, "")
#define KYMO_COUNTER_UNIT(name, number, unit) KYMO_AT_SITE_(name, 0, unit, KYMO_COUNT_(&kymo_site_, number))

#define KYMO_MESSAGE(text) KYMO_MESSAGE_COLORED(text, 0)
#define KYMO_MESSAGE_COLORED(text, color) KYMO_ALWAYS_(KYMO_SAY_(text, color))

#ifdef KYMO_DISABLE
#define KYMO_API_ static inline __attribute__((unused))
#define KYMO_OR_(nothing) nothing
#else
#define KYMO_API_ __attribute__((visibility("default")))
#define KYMO_OR_(nothing) ;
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
/* Returns once all events so far have been handed to every client and to KYMO_OUTPUT. */
KYMO_API_ void kymo_flush(void) KYMO_OR_({})
/* Sends everything, closes all connections and ends the server's thread. Events are ignored until kymo_start. */
KYMO_API_ void kymo_stop(void) KYMO_OR_({})
/* How many are receiving the events: clients, a launcher and KYMO_OUTPUT. */
KYMO_API_ int kymo_connections(void) KYMO_OR_({ return 0; })

/* ---- Snapshots: the history and the following second go to a numbered file, with no viewer ---- */

/* Takes one, bookmarked here with that title, and returns 1 once the history is in the file. Returns 0 during the
 * cool-down, at the cap, or while not recording. */
KYMO_API_ int kymo_snapshot(const char* title) KYMO_OR_({ (void)title; return 0; })
/* Takes one whenever a frame or a zone of that name lasts longer. 0 takes the budget away. */
KYMO_API_ void kymo_budget(const char* name, int64_t nanoseconds) KYMO_OR_({ (void)name; (void)nanoseconds; })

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

#ifndef KYMO_DISABLE
/* A begin returns what kymo_end takes to close that very zone. A zone that is not `scoped` ends with kymo_end(0). */
KYMO_API_ uint32_t kymo_begin(kymo_site* site, int scoped);
KYMO_API_ uint32_t kymo_begin_named(kymo_site* site, const char* name, size_t size, int scoped);
KYMO_API_ void kymo_end(uint32_t scope);
KYMO_API_ void kymo_zone_text(const char* text, size_t size);
KYMO_API_ void kymo_zone_number(int64_t number);
KYMO_API_ void kymo_zone_color(uint32_t color);
KYMO_API_ void kymo_frame(kymo_site* site);
KYMO_API_ void kymo_counter_integer(kymo_site* site, int64_t value);
KYMO_API_ void kymo_counter_real(kymo_site* site, double value);
KYMO_API_ void kymo_message(const char* text, size_t size, uint32_t color);
KYMO_API_ kymo_interrupt kymo_interrupt_begin(kymo_site* site);
KYMO_API_ void kymo_interrupt_end(const kymo_interrupt* interrupt);
#endif

#ifdef __cplusplus
}
#endif

#include "detail.h"

#endif
