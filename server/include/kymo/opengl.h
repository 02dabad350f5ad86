/* GPU zones for OpenGL and OpenGL ES, in C99 or C++11. Link with -lkymo-gpu -lkymo.
 *
 *     KYMO_OPENGL_SETUP(glfwGetProcAddress);          once for each context, while it is current
 *     ...
 *     {
 *       KYMO_OPENGL_ZONE("shadows");                  times the commands that are issued in this scope
 *       glDrawArrays(...);
 *     }
 *
 * A zone belongs to the context that is current, on any thread. Later zones read the results of earlier ones as those
 * come, without waiting. Put no zone between glBegin and glEnd, or into a display list.
 *
 * With KYMO_DISABLE, everything compiles to nothing.
 */
#ifndef KYMO_OPENGL_H
#define KYMO_OPENGL_H

#ifdef __cplusplus
#include "kymo.hpp"
#else
#include "kymo.h"
#endif

/* `get_function` looks up OpenGL's functions by name, as those of GLFW, SDL, EGL and GLX do. */
#define KYMO_OPENGL_SETUP(get_function) KYMO_ALWAYS_(kymo_opengl_setup(KYMO_OPENGL_LOADER_(get_function)))
/* Optional, before the context is destroyed: reads what is ready, and frees the queries. After glFinish, all is ready.
 */
#define KYMO_OPENGL_FINISH() KYMO_ALWAYS_(kymo_opengl_finish())

/* Until the end of the scope. */
#define KYMO_OPENGL_ZONE(name) KYMO_OPENGL_ZONE_(KYMO_UNIQUE_, name, "")
/* The same, named at run time: by a C string, or in C++ by anything with data() and size(). */
#define KYMO_OPENGL_ZONE_DYNAMIC(text) KYMO_OPENGL_ZONE_(KYMO_UNIQUE_, "", text)

/* Until the matching KYMO_OPENGL_END in the same context, which may be in another function. */
#define KYMO_OPENGL_BEGIN(text) KYMO_AT_SITE_("", 0, "", KYMO_OPENGL_BEGIN_(&kymo_site_, text))
#define KYMO_OPENGL_END() KYMO_ALWAYS_(kymo_opengl_end(0))

#ifdef KYMO_DISABLE

#define KYMO_OPENGL_LOADER_(get_function) &*(get_function)
#define kymo_opengl_setup(get_function) get_function
#define kymo_opengl_finish() 0
#define kymo_opengl_end(context) 0
#define KYMO_OPENGL_BEGIN_(site, text) text
#define KYMO_OPENGL_ZONE_(variable, name, text) KYMO_IGNORE_(text)

#else

#ifdef __cplusplus
extern "C" {
#endif

/* The loaders differ in their pointer types only. A cast through this type causes no warning. */
typedef void (*kymo_any_function)(void);

KYMO_API_ void kymo_opengl_setup(kymo_any_function get_function);
KYMO_API_ void kymo_opengl_finish(void);
/* An empty `name` means the site's. Returns a number for the current context, which is never 0. */
KYMO_API_ uint64_t kymo_opengl_begin(kymo_site* site, const char* name, size_t size);
/* `context` is what the begin returned, or 0 for the current one. */
KYMO_API_ void kymo_opengl_end(uint64_t context);

#ifdef __cplusplus
}

namespace kymo_detail {
inline uint64_t begin_opengl(kymo_site* site, Text name) {
  return kymo_opengl_begin(site, name.data, name.size);
}
}  // namespace kymo_detail
#define KYMO_OPENGL_LOADER_(get_function) reinterpret_cast<kymo_any_function>(get_function)
#define KYMO_OPENGL_BEGIN_(site, text) ::kymo_detail::begin_opengl(site, text)
#else
#define KYMO_OPENGL_LOADER_(get_function) (kymo_any_function)(get_function)
#define KYMO_OPENGL_BEGIN_(site, text) kymo_opengl_begin(site, text, KYMO_C_STRING)
#endif

KYMO_INLINE_ void kymo_opengl_leave_(const uint64_t* context) {
  kymo_opengl_end(*context);
}

#define KYMO_OPENGL_ZONE_(variable, name, text)                                  \
  KYMO_SITE_(KYMO_JOIN_(variable, _site), name, 0, 0, "");                       \
  __attribute__((cleanup(kymo_opengl_leave_), unused)) const uint64_t variable = \
      KYMO_OPENGL_BEGIN_(&KYMO_JOIN_(variable, _site), text)

#endif

#endif
