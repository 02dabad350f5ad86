// Tracy's common C++ macros, recorded by Kymo. docs/from-tracy.md says how to use it, and what differs.
//
// As with Tracy, nothing is compiled in unless TRACY_ENABLE is defined.
#ifndef KYMO_COMPAT_TRACY_HPP
#define KYMO_COMPAT_TRACY_HPP

#include "TracyC.h"

// NOLINTBEGIN: the names are Tracy's.

#if defined(TRACY_ENABLE) && !defined(KYMO_DISABLE)

#include "../../locks.hpp"

namespace kymo_detail {

struct TracyScope {
  __attribute__((always_inline, no_instrument_function)) explicit TracyScope(kymo_tracy_zone_ begun) : zone(begun) {}
  __attribute__((always_inline, no_instrument_function)) ~TracyScope() { kymo_tracy_end_(zone); }
  TracyScope(const TracyScope&) = delete;
  TracyScope& operator=(const TracyScope&) = delete;

  const kymo_tracy_zone_ zone;
};

}  // namespace kymo_detail

// Scopes within one function all have the same variable.
// clang-format off
#define KYMO_TRACY_SCOPE_(variable, begin)         \
  _Pragma("GCC diagnostic push")                   \
  _Pragma("GCC diagnostic ignored \"-Wshadow\"")   \
  const ::kymo_detail::TracyScope variable(begin); \
  _Pragma("GCC diagnostic pop")                    \
  static_cast<void>(0)
// clang-format on
#define KYMO_TRACY_ZONE_(variable, name, flags, active) \
  KYMO_TRACY_SITE_(name, flags);                        \
  KYMO_TRACY_SCOPE_(variable, kymo_tracy_begin_(&KYMO_TRACY_SITE_NAME_, (active) ? 1 : 0))
#define ZoneTransientN(variable, name, active) \
  KYMO_TRACY_SITE_("", 0);                     \
  KYMO_TRACY_SCOPE_(variable,                  \
                    kymo_tracy_zone_{(active) ? kymo_begin_named(&KYMO_TRACY_SITE_NAME_, name, KYMO_C_STRING, 1) : 0})

#define TracyLockableN(type, variable, name) \
  ::kymo::Traced<type> variable {            \
    name                                     \
  }
#define LockableBase(type) ::kymo::Traced<type>

namespace tracy {

template <typename Plain>
using Lockable = kymo::Traced<Plain>;
template <typename Plain>
using SharedLockable = kymo::Traced<Plain>;

inline void SetThreadName(const char* name) {
  kymo_thread_name(name);
}
inline void StartupProfiler() {
  kymo_start();
}
inline void ShutdownProfiler() {
  kymo_stop();
}

}  // namespace tracy

#else

#define KYMO_TRACY_ZONE_(variable, name, flags, active)
#define ZoneTransientN(variable, name, active)
#define TracyLockableN(type, variable, name) type variable
#define LockableBase(type) type

namespace tracy {
inline void SetThreadName(const char* /*name*/) {}
}  // namespace tracy

#endif

namespace tracy {

inline void SetThreadNameWithHint(const char* name, int32_t /*group*/) {
  SetThreadName(name);
}

}  // namespace tracy

#define TracyNoop KYMO_TRACY_(static_cast<void>(0))

#define ZoneNamed(variable, active) KYMO_TRACY_ZONE_(variable, __func__, KYMO_SITE_QUALIFY, active)
#define ZoneNamedN(variable, name, active) KYMO_TRACY_ZONE_(variable, name, 0, active)
#define ZoneNamedC(variable, color, active) ZoneNamed(variable, active)
#define ZoneNamedNC(variable, name, color, active) ZoneNamedN(variable, name, active)
#define ZoneNamedS(variable, depth, active) ZoneNamed(variable, active)
#define ZoneNamedNS(variable, name, depth, active) ZoneNamedN(variable, name, active)
#define ZoneNamedCS(variable, color, depth, active) ZoneNamed(variable, active)
#define ZoneNamedNCS(variable, name, color, depth, active) ZoneNamedN(variable, name, active)
#define ZoneTransient(variable, active) ZoneNamed(variable, active)
#define ZoneTransientNC(variable, name, color, active) ZoneTransientN(variable, name, active)
#define ZoneTransientS(variable, depth, active) ZoneNamed(variable, active)
#define ZoneTransientNS(variable, name, depth, active) ZoneTransientN(variable, name, active)

#define ZoneScoped ZoneNamed(kymo_tracy_scope_, true)
#define ZoneScopedN(name) ZoneNamedN(kymo_tracy_scope_, name, true)
#define ZoneScopedC(color) ZoneScoped
#define ZoneScopedNC(name, color) ZoneScopedN(name)
#define ZoneScopedS(depth) ZoneScoped
#define ZoneScopedNS(name, depth) ZoneScopedN(name)
#define ZoneScopedCS(color, depth) ZoneScoped
#define ZoneScopedNCS(name, color, depth) ZoneScopedN(name)

#define ZoneTextV(variable, text, size) KYMO_TRACY_(kymo_tracy_text_((variable).zone, text, size))
#define ZoneTextVF(variable, ...) KYMO_TRACY_(kymo_tracy_format_((variable).zone, __VA_ARGS__))
#define ZoneNameV(variable, text, size) ZoneTextV(variable, text, size)
#define ZoneNameVF(variable, ...) ZoneTextVF(variable, __VA_ARGS__)
#define ZoneValueV(variable, value) KYMO_TRACY_(kymo_tracy_value_((variable).zone, static_cast<int64_t>(value)))
#define ZoneColorV(variable, color)
#define ZoneIsActiveV(variable) KYMO_TRACY_OR_(((variable).zone.id != 0), false)
#define ZoneText(text, size) ZoneTextV(kymo_tracy_scope_, text, size)
#define ZoneTextF(...) ZoneTextVF(kymo_tracy_scope_, __VA_ARGS__)
#define ZoneName(text, size) ZoneText(text, size)
#define ZoneNameF(...) ZoneTextF(__VA_ARGS__)
#define ZoneValue(value) ZoneValueV(kymo_tracy_scope_, value)
#define ZoneColor(color)
#define ZoneIsActive ZoneIsActiveV(kymo_tracy_scope_)

#define FrameMark KYMO_TRACY_(KYMO_FRAME("frame"))
#define FrameMarkNamed(name) KYMO_TRACY_(kymo_frame(kymo_named_site(name, "")))
#define FrameMarkStart(name) KYMO_TRACY_(kymo_span(kymo_named_site(name, ""), 0, KYMO_PHASE_BEGIN))
#define FrameMarkEnd(name) KYMO_TRACY_(kymo_span(kymo_named_site(name, ""), 0, KYMO_PHASE_END))
#define FrameImage(image, width, height, offset, flip)

#ifdef __FILE_NAME__
#define KYMO_TRACY_FILE_ __FILE_NAME__
#else
#define KYMO_TRACY_FILE_ __FILE__
#endif
#define KYMO_TRACY_QUOTE_(text) #text
#define KYMO_TRACY_PLACE_(line) " (" KYMO_TRACY_FILE_ ":" KYMO_TRACY_QUOTE_(line) ")"

#define TracyLockable(type, variable) TracyLockableN(type, variable, #variable KYMO_TRACY_PLACE_(__LINE__))
#define TracySharedLockable(type, variable) TracyLockable(type, variable)
#define TracySharedLockableN(type, variable, name) TracyLockableN(type, variable, name)
#define SharedLockableBase(type) LockableBase(type)
#define LockMark(variable) static_cast<void>(variable)
#define LockableName(variable, text, size)

#define TracyPlot(name, value) KYMO_TRACY_(KYMO_COUNT_(kymo_named_site(name, ""), value))
#define TracyPlotConfig(name, type, step, fill, color)

#define TracyMessage(text, size) KYMO_TRACY_(kymo_message(text, size, 0))
#define TracyMessageL(text) TracyMessage(text, KYMO_C_STRING)
#define TracyMessageC(text, size, color) TracyMessage(text, size)
#define TracyMessageLC(text, color) TracyMessageL(text)
#define TracyMessageS(text, size, depth) TracyMessage(text, size)
#define TracyMessageLS(text, depth) TracyMessageL(text)
#define TracyMessageCS(text, size, color, depth) TracyMessage(text, size)
#define TracyMessageLCS(text, color, depth) TracyMessageL(text)
#define TracyAppInfo(text, size) TracyMessage(text, size)

#define TracyAlloc(address, size) KYMO_TRACY_(KYMO_ALLOCATE("memory", address, size))
#define TracyFree(address) KYMO_TRACY_(KYMO_FREE("memory", address))
#define TracyAllocN(address, size, pool) KYMO_TRACY_(kymo_allocate(kymo_named_site(pool, ""), address, size))
#define TracyFreeN(address, pool) KYMO_TRACY_(kymo_free(kymo_named_site(pool, ""), address))
#define TracyAllocS(address, size, depth) TracyAlloc(address, size)
#define TracyFreeS(address, depth) TracyFree(address)
#define TracyAllocNS(address, size, depth, pool) TracyAllocN(address, size, pool)
#define TracyFreeNS(address, depth, pool) TracyFreeN(address, pool)
#define TracySecureAlloc(address, size) TracyAlloc(address, size)
#define TracySecureFree(address) TracyFree(address)

#define TracyFiberEnter(fiber) KYMO_TRACY_(kymo_tracy_enter_(fiber))
#define TracyFiberEnterHint(fiber, group) TracyFiberEnter(fiber)
#define TracyFiberLeave KYMO_TRACY_(kymo_task_leave())

#define TracyIsConnected TracyCIsConnected
#define TracyIsStarted TracyCIsStarted
#define TracySetProgramName(name)
#define TracySourceCallbackRegister(callback, data)
#define TracyParameterRegister(callback, data)
#define TracyParameterSetup(index, name, is_bool, value)

// NOLINTEND

#endif
