/* Tracy's common C macros, recorded by Kymo. docs/from-tracy.md says how to use it, and what differs.
 *
 * As with Tracy, nothing is compiled in unless TRACY_ENABLE is defined.
 */
#ifndef KYMO_COMPAT_TRACY_C_H
#define KYMO_COMPAT_TRACY_C_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN: the names are Tracy's. */

#if defined(TRACY_ENABLE) && !defined(KYMO_DISABLE)

#include "../bridge.h"

#define KYMO_TRACY_(code) code
#define KYMO_TRACY_CALL_(code) code
#define KYMO_TRACY_OR_(code, otherwise) code
#define KYMO_TRACY_C_ZONE_(context, name, flags, active) \
  KYMO_TRACY_SITE_(name, flags);                         \
  TracyCZoneCtx context = kymo_tracy_begin_(&KYMO_TRACY_SITE_NAME_, (active) ? 1 : 0);

typedef kymo_tracy_zone_ TracyCZoneCtx;
#define ___tracy_startup_profiler() KYMO_CAST_(void, kymo_start())
#define ___tracy_shutdown_profiler() kymo_stop()

#else

#define KYMO_TRACY_(code)
#define KYMO_TRACY_CALL_(code) (void)0
#define KYMO_TRACY_OR_(code, otherwise) otherwise
#define KYMO_TRACY_C_ZONE_(context, name, flags, active)

typedef const void* TracyCZoneCtx;

#endif

/* Some bring their own semicolon, as Tracy's do, and programs rely on that. */

#define TracyCZone(context, active) KYMO_TRACY_C_ZONE_(context, __func__, KYMO_SITE_QUALIFY, active)
#define TracyCZoneN(context, name, active) KYMO_TRACY_C_ZONE_(context, name, 0, active)
#define TracyCZoneC(context, color, active) TracyCZone(context, active)
#define TracyCZoneNC(context, name, color, active) TracyCZoneN(context, name, active)
#define TracyCZoneS(context, depth, active) TracyCZone(context, active)
#define TracyCZoneNS(context, name, depth, active) TracyCZoneN(context, name, active)
#define TracyCZoneCS(context, color, depth, active) TracyCZone(context, active)
#define TracyCZoneNCS(context, name, color, depth, active) TracyCZoneN(context, name, active)
#define TracyCZoneEnd(context) KYMO_TRACY_(kymo_tracy_end_(context);)

#define TracyCZoneText(context, text, size) KYMO_TRACY_(kymo_tracy_text_(context, text, size);)
#define TracyCZoneName(context, text, size) TracyCZoneText(context, text, size)
#define TracyCZoneTextF(context, ...) KYMO_TRACY_(kymo_tracy_format_(context, __VA_ARGS__);)
#define TracyCZoneNameF(context, ...) TracyCZoneTextF(context, __VA_ARGS__)
#define TracyCZoneValue(context, value) KYMO_TRACY_(kymo_tracy_value_(context, KYMO_CAST_(int64_t, value));)
#define TracyCZoneColor(context, color)

#define TracyCFrameMark KYMO_TRACY_(KYMO_FRAME("frame");)
#define TracyCFrameMarkNamed(name) KYMO_TRACY_(kymo_frame(kymo_named_site(name, ""));)
#define TracyCFrameMarkStart(name) KYMO_TRACY_(kymo_span(kymo_named_site(name, ""), 0, KYMO_PHASE_BEGIN);)
#define TracyCFrameMarkEnd(name) KYMO_TRACY_(kymo_span(kymo_named_site(name, ""), 0, KYMO_PHASE_END);)
#define TracyCFrameImage(image, width, height, offset, flip)

#define TracyCPlot(name, value) KYMO_TRACY_(kymo_counter_real(kymo_named_site(name, ""), KYMO_CAST_(double, value));)
#define TracyCPlotF(name, value) TracyCPlot(name, value)
#define TracyCPlotI(name, value) \
  KYMO_TRACY_(kymo_counter_integer(kymo_named_site(name, ""), KYMO_CAST_(int64_t, value));)
#define TracyCPlotConfig(name, type, step, fill, color)

#define TracyCMessage(text, size) KYMO_TRACY_CALL_(kymo_message(text, size, 0))
#define TracyCMessageL(text) TracyCMessage(text, KYMO_C_STRING)
#define TracyCMessageC(text, size, color) TracyCMessage(text, size)
#define TracyCMessageLC(text, color) TracyCMessageL(text)
#define TracyCMessageS(text, size, depth) TracyCMessage(text, size)
#define TracyCMessageLS(text, depth) TracyCMessageL(text)
#define TracyCMessageCS(text, size, color, depth) TracyCMessage(text, size)
#define TracyCMessageLCS(text, color, depth) TracyCMessageL(text)
#define TracyCAppInfo(text, size) TracyCMessage(text, size);

#define TracyCAlloc(address, size) KYMO_TRACY_CALL_(KYMO_ALLOCATE("memory", address, size))
#define TracyCFree(address) KYMO_TRACY_CALL_(KYMO_FREE("memory", address))
#define TracyCAllocN(address, size, pool) KYMO_TRACY_CALL_(kymo_allocate(kymo_named_site(pool, ""), address, size))
#define TracyCFreeN(address, pool) KYMO_TRACY_CALL_(kymo_free(kymo_named_site(pool, ""), address))
#define TracyCAllocS(address, size, depth) TracyCAlloc(address, size)
#define TracyCFreeS(address, depth) TracyCFree(address)
#define TracyCAllocNS(address, size, depth, pool) TracyCAllocN(address, size, pool)
#define TracyCFreeNS(address, depth, pool) TracyCFreeN(address, pool)
#define TracyCSecureAlloc(address, size) TracyCAlloc(address, size)
#define TracyCSecureFree(address) TracyCFree(address)

#define TracyCFiberEnter(fiber) KYMO_TRACY_(kymo_tracy_enter_(fiber);)
#define TracyCFiberLeave KYMO_TRACY_(kymo_task_leave();)

#define TracyCSetThreadName(name) KYMO_TRACY_(kymo_thread_name(name);)
#define TracyCIsConnected KYMO_TRACY_OR_((kymo_connections() != 0), 0)
#define TracyCIsStarted KYMO_TRACY_OR_(1, 0)

/* NOLINTEND */

#endif
