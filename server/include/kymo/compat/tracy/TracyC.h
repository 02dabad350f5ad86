/* Tracy's C API, recorded by Kymo. docs/from-tracy.md says how to use it, and what differs.
 *
 * As with Tracy, nothing is compiled in unless TRACY_ENABLE is defined.
 */
#ifndef KYMO_COMPAT_TRACY_C_H
#define KYMO_COMPAT_TRACY_C_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN: the names are Tracy's. */

#ifndef TracyFunction
#ifdef __cplusplus
#define TracyFunction __FUNCTION__
#else
#define TracyFunction __func__
#endif
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TracyConcat
#define TracyConcat(left, right) TracyConcatIndirect(left, right)
#define TracyConcatIndirect(left, right) left##right
#endif
#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif
#ifndef TRACY_API
#define TRACY_API
#endif

enum TracyPlotFormatEnum {
  TracyPlotFormatNumber,
  TracyPlotFormatMemory,
  TracyPlotFormatPercentage,
  TracyPlotFormatWatt
};
enum TracyMessageSeverity {
  TracyMessageSeverityTrace,
  TracyMessageSeverityDebug,
  TracyMessageSeverityInfo,
  TracyMessageSeverityWarning,
  TracyMessageSeverityError,
  TracyMessageSeverityFatal
};

#if defined(TRACY_ENABLE) && !defined(KYMO_DISABLE)

#include "../detail/events.h"
#include "../detail/gpu.h"
#include "../detail/locks.h"

#define KYMO_TRACY_IS_ON_
#define KYMO_TRACY_(...) __VA_ARGS__
#define KYMO_TRACY_OR_(code, otherwise) code

/* Declares the site for a zone's variable. A program's macro may put several zones on one line. */
#define KYMO_TRACY_SITE_NAME_(variable) KYMO_JOIN_(KYMO_JOIN_(kymo_tracy_site_, __LINE__), variable)
#define KYMO_TRACY_SITE_(variable, name, color, flags)                \
  KYMO_CONSTANT_ static kymo_site KYMO_TRACY_SITE_NAME_(variable) = { \
      0, TracyLine, KYMO_CAST_(uint32_t, color) & 0xffffffU, flags, name, KYMO_SIGNATURE_, TracyFile, ""}

typedef kymo_tracy_lock_* TracyCLockCtx;

#else

#define KYMO_TRACY_(...)
#define KYMO_TRACY_OR_(code, otherwise) otherwise

typedef const void* TracyCZoneCtx;
typedef const void* TracyCLockCtx;

#endif

typedef TracyCLockCtx TracyCSharedLockCtx;

/* Some bring their own semicolon, as Tracy's do, and programs rely on that. */

#define KYMO_TRACY_C_ZONE_(context, name, color, flags, depth, active) \
  KYMO_TRACY_(KYMO_TRACY_SITE_(context, name, color, flags);           \
              TracyCZoneCtx context = kymo_tracy_begin_(&KYMO_TRACY_SITE_NAME_(context), depth, (active) ? 1 : 0);)
#define TracyCZoneNCS(context, name, color, depth, active) KYMO_TRACY_C_ZONE_(context, name, color, 0, depth, active)
#define TracyCZoneCS(context, color, depth, active) \
  KYMO_TRACY_C_ZONE_(context, TracyFunction, color, KYMO_SITE_QUALIFY, depth, active)
#define TracyCZoneNS(context, name, depth, active) TracyCZoneNCS(context, name, 0, depth, active)
#define TracyCZoneS(context, depth, active) TracyCZoneCS(context, 0, depth, active)
#define TracyCZoneNC(context, name, color, active) TracyCZoneNCS(context, name, color, TRACY_CALLSTACK, active)
#define TracyCZoneC(context, color, active) TracyCZoneCS(context, color, TRACY_CALLSTACK, active)
#define TracyCZoneN(context, name, active) TracyCZoneNC(context, name, 0, active)
#define TracyCZone(context, active) TracyCZoneC(context, 0, active)
#define TracyCZoneEnd(context) KYMO_TRACY_(___tracy_emit_zone_end(context);)

#define TracyCZoneText(context, text, size) KYMO_TRACY_(___tracy_emit_zone_text(context, text, size);)
#define TracyCZoneName(context, text, size) KYMO_TRACY_(___tracy_emit_zone_name(context, text, size);)
#define TracyCZoneTextF(context, ...) KYMO_TRACY_(___tracy_emit_zone_text_fmt(context, __VA_ARGS__);)
#define TracyCZoneNameF(context, ...) KYMO_TRACY_(___tracy_emit_zone_name_fmt(context, __VA_ARGS__);)
#define TracyCZoneValue(context, value) KYMO_TRACY_(___tracy_emit_zone_value(context, KYMO_CAST_(uint64_t, value));)
#define TracyCZoneColor(context, color) KYMO_TRACY_(___tracy_emit_zone_color(context, color);)

#define TracyCFrameMark TracyCFrameMarkNamed(KYMO_TRACY_NULL_)
#define TracyCFrameMarkNamed(name) KYMO_TRACY_(___tracy_emit_frame_mark(name);)
#define TracyCFrameMarkStart(name) KYMO_TRACY_(___tracy_emit_frame_mark_start(name);)
#define TracyCFrameMarkEnd(name) KYMO_TRACY_(___tracy_emit_frame_mark_end(name);)
#define TracyCFrameImage(image, width, height, offset, flip) \
  KYMO_TRACY_(___tracy_emit_frame_image(image, width, height, offset, flip);)

#define TracyCPlot(name, value) KYMO_TRACY_(___tracy_emit_plot(name, KYMO_CAST_(double, value));)
#define TracyCPlotF(name, value) TracyCPlot(name, value)
#define TracyCPlotI(name, value) KYMO_TRACY_(___tracy_emit_plot_int(name, KYMO_CAST_(int64_t, value));)
#define TracyCPlotConfig(name, format, step, fill, color) \
  KYMO_TRACY_(___tracy_emit_plot_config(name, format, step, fill, color);)

#define KYMO_TRACY_CALL_(code) KYMO_TRACY_OR_(code, (void)0)
#define TracyCMessageCS(text, size, color, depth) KYMO_TRACY_CALL_(___tracy_emit_messageC(text, size, color, depth))
#define TracyCMessageLCS(text, color, depth) TracyCMessageCS(text, KYMO_C_STRING, color, depth)
#define TracyCMessageS(text, size, depth) TracyCMessageCS(text, size, 0, depth)
#define TracyCMessageLS(text, depth) TracyCMessageLCS(text, 0, depth)
#define TracyCMessageC(text, size, color) TracyCMessageCS(text, size, color, TRACY_CALLSTACK)
#define TracyCMessageLC(text, color) TracyCMessageLCS(text, color, TRACY_CALLSTACK)
#define TracyCMessage(text, size) TracyCMessageC(text, size, 0)
#define TracyCMessageL(text) TracyCMessageLC(text, 0)
#define TracyCAppInfo(text, size) KYMO_TRACY_(___tracy_emit_message_appinfo(text, size);)

#define TracyCAllocNS(address, size, depth, pool) KYMO_TRACY_CALL_(kymo_tracy_allocate_(address, size, depth, pool))
#define TracyCAllocS(address, size, depth) TracyCAllocNS(address, size, depth, KYMO_TRACY_NULL_)
#define TracyCAllocN(address, size, pool) TracyCAllocNS(address, size, TRACY_CALLSTACK, pool)
#define TracyCAlloc(address, size) TracyCAllocS(address, size, TRACY_CALLSTACK)
#define TracyCFreeN(address, pool) KYMO_TRACY_CALL_(KYMO_TRACY_FREE_(address, pool))
#define TracyCFree(address) TracyCFreeN(address, KYMO_TRACY_NULL_)
#define TracyCFreeNS(address, depth, pool) TracyCFreeN(address, pool)
#define TracyCFreeS(address, depth) TracyCFree(address)
#define TracyCMemoryDiscard(pool) KYMO_TRACY_CALL_(___tracy_emit_memory_discard(pool))
#define TracyCMemoryDiscardS(pool, depth) TracyCMemoryDiscard(pool)

/* Kymo's functions may be called at any time, before main and after it too. */
#define TracyCSecureAlloc TracyCAlloc
#define TracyCSecureAllocS TracyCAllocS
#define TracyCSecureAllocN TracyCAllocN
#define TracyCSecureAllocNS TracyCAllocNS
#define TracyCSecureFree TracyCFree
#define TracyCSecureFreeS TracyCFreeS
#define TracyCSecureFreeN TracyCFreeN
#define TracyCSecureFreeNS TracyCFreeNS
#define TracyCSecureMemoryDiscard TracyCMemoryDiscard
#define TracyCSecureMemoryDiscardS TracyCMemoryDiscardS

#define TracyCLockAnnounce(lock) KYMO_TRACY_(lock = kymo_tracy_new_lock_(TracyFunction, TracyFile, TracyLine);)
#define TracyCLockTerminate(lock) KYMO_TRACY_(___tracy_terminate_lockable_ctx(lock);)
#define TracyCLockBeforeLock(lock) KYMO_TRACY_(kymo_tracy_before_lock_(lock, 0);)
#define TracyCLockAfterLock(lock) KYMO_TRACY_(kymo_tracy_after_lock_(lock, 0);)
#define TracyCLockAfterUnlock(lock) KYMO_TRACY_(kymo_tracy_after_unlock_(lock, 0);)
#define TracyCLockAfterTryLock(lock, is_taken) KYMO_TRACY_(kymo_tracy_after_try_(lock, 0, is_taken);)
#define TracyCLockMark(lock)
#define TracyCLockCustomName(lock, name, size) KYMO_TRACY_(___tracy_custom_name_lockable_ctx(lock, name, size);)
#define TracyCSharedLockAnnounce TracyCLockAnnounce
#define TracyCSharedLockTerminate TracyCLockTerminate
#define TracyCSharedLockBeforeLock TracyCLockBeforeLock
#define TracyCSharedLockAfterLock TracyCLockAfterLock
#define TracyCSharedLockAfterUnlock TracyCLockAfterUnlock
#define TracyCSharedLockAfterTryLock TracyCLockAfterTryLock
#define TracyCSharedLockMark TracyCLockMark
#define TracyCSharedLockCustomName TracyCLockCustomName
#define TracyCSharedLockBeforeSharedLock(lock) KYMO_TRACY_(kymo_tracy_before_lock_(lock, 1);)
#define TracyCSharedLockAfterSharedLock(lock) KYMO_TRACY_(kymo_tracy_after_lock_(lock, 1);)
#define TracyCSharedLockAfterSharedUnlock(lock) KYMO_TRACY_(kymo_tracy_after_unlock_(lock, 1);)
#define TracyCSharedLockAfterTrySharedLock(lock, is_taken) KYMO_TRACY_(kymo_tracy_after_try_(lock, 1, is_taken);)

#define TracyCFiberEnter(fiber) KYMO_TRACY_(___tracy_fiber_enter(fiber);)
#define TracyCFiberLeave KYMO_TRACY_(___tracy_fiber_leave();)

#define TracyCSetThreadName(name) KYMO_TRACY_(kymo_thread_name(name);)
#define TracyCIsConnected KYMO_TRACY_OR_(___tracy_connected(), 0)
#define TracyCIsStarted KYMO_TRACY_OR_(1, 0)

#define TracyCBeginSamplingProfiling() KYMO_TRACY_OR_(___tracy_begin_sampling_profiling(), 0)
#define TracyCEndSamplingProfiling()

/* NOLINTEND */

#endif
