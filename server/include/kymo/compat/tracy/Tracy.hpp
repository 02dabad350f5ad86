// Tracy's C++ macros, recorded by Kymo. docs/from-tracy.md says how to use them, and what differs.
//
// As with Tracy, nothing is compiled in unless TRACY_ENABLE is defined.
#ifndef KYMO_COMPAT_TRACY_HPP
#define KYMO_COMPAT_TRACY_HPP

#include "../client/TracyLock.hpp"
#include "../client/TracyScoped.hpp"

// NOLINTBEGIN: the names are Tracy's.

// Scopes within one function may all have the same variable. The declaration brings its own semicolon.
// clang-format off
#ifdef TRACY_ALLOW_SHADOW_WARNING
#define KYMO_TRACY_DECLARE_(...) __VA_ARGS__;
#else
#define KYMO_TRACY_DECLARE_(...)                 \
  _Pragma("GCC diagnostic push")                 \
  _Pragma("GCC diagnostic ignored \"-Wshadow\"") \
  __VA_ARGS__;                                   \
  _Pragma("GCC diagnostic pop")
#endif
// clang-format on
#define SuppressVarShadowWarning(...) KYMO_TRACY_DECLARE_(__VA_ARGS__)

#ifdef KYMO_TRACY_IS_ON_

#define KYMO_TRACY_ZONE_(variable, name, color, flags, depth, active) \
  KYMO_TRACY_SITE_(variable, name, color, flags);                     \
  KYMO_TRACY_DECLARE_(                                                \
      ::tracy::ScopedZone variable(kymo_tracy_begin_(&KYMO_TRACY_SITE_NAME_(variable), depth, (active) ? 1 : 0)))
// The colour of a transient zone need not be a constant.
#define KYMO_TRACY_TRANSIENT_(variable, name, color, depth, active)                                             \
  KYMO_TRACY_SITE_(variable, "", 0, 0);                                                                         \
  KYMO_TRACY_DECLARE_(::tracy::ScopedZone variable(                                                             \
      kymo_tracy_begin_named_(&KYMO_TRACY_SITE_NAME_(variable), name, KYMO_C_STRING, depth, (active) ? 1 : 0))) \
  if (const uint32_t kymo_color_ = color) variable.Color(kymo_color_);

#define KYMO_TRACY_LOCK_(wrapper, type, variable, name) \
  ::tracy::wrapper<type> variable {                     \
    name                                                \
  }
#define LockableBase(type) ::tracy::Lockable<type>
#define SharedLockableBase(type) ::tracy::SharedLockable<type>

#else

#define KYMO_TRACY_ZONE_(variable, name, color, flags, depth, active)
#define KYMO_TRACY_TRANSIENT_(variable, name, color, depth, active)
#define KYMO_TRACY_LOCK_(wrapper, type, variable, name) type variable
#define LockableBase(type) type
#define SharedLockableBase(type) type

#endif

#define TracyNoop KYMO_TRACY_(static_cast<void>(0))

#define ZoneNamedNCS(variable, name, color, depth, active) KYMO_TRACY_ZONE_(variable, name, color, 0, depth, active)
#define ZoneNamedCS(variable, color, depth, active) \
  KYMO_TRACY_ZONE_(variable, TracyFunction, color, KYMO_SITE_QUALIFY, depth, active)
#define ZoneNamedNS(variable, name, depth, active) ZoneNamedNCS(variable, name, 0, depth, active)
#define ZoneNamedS(variable, depth, active) ZoneNamedCS(variable, 0, depth, active)
#define ZoneNamedNC(variable, name, color, active) ZoneNamedNCS(variable, name, color, TRACY_CALLSTACK, active)
#define ZoneNamedC(variable, color, active) ZoneNamedCS(variable, color, TRACY_CALLSTACK, active)
#define ZoneNamedN(variable, name, active) ZoneNamedNC(variable, name, 0, active)
#define ZoneNamed(variable, active) ZoneNamedC(variable, 0, active)

#define ZoneTransient(variable, active) ZoneNamed(variable, active)
#define ZoneTransientS(variable, depth, active) ZoneNamedS(variable, depth, active)
#define ZoneTransientN(variable, name, active) ZoneTransientNS(variable, name, TRACY_CALLSTACK, active)
#define ZoneTransientNS(variable, name, depth, active) KYMO_TRACY_TRANSIENT_(variable, name, 0, depth, active)
#define ZoneTransientNC(variable, name, color, active) \
  KYMO_TRACY_TRANSIENT_(variable, name, color, TRACY_CALLSTACK, active)

#define ZoneScoped ZoneNamed(___tracy_scoped_zone, true)
#define ZoneScopedN(name) ZoneNamedN(___tracy_scoped_zone, name, true)
#define ZoneScopedC(color) ZoneNamedC(___tracy_scoped_zone, color, true)
#define ZoneScopedNC(name, color) ZoneNamedNC(___tracy_scoped_zone, name, color, true)
#define ZoneScopedS(depth) ZoneNamedS(___tracy_scoped_zone, depth, true)
#define ZoneScopedNS(name, depth) ZoneNamedNS(___tracy_scoped_zone, name, depth, true)
#define ZoneScopedCS(color, depth) ZoneNamedCS(___tracy_scoped_zone, color, depth, true)
#define ZoneScopedNCS(name, color, depth) ZoneNamedNCS(___tracy_scoped_zone, name, color, depth, true)

#define ZoneTextV(variable, text, size) KYMO_TRACY_(variable.Text(text, size))
#define ZoneTextVF(variable, ...) KYMO_TRACY_(variable.TextFmt(__VA_ARGS__))
#define ZoneNameV(variable, text, size) KYMO_TRACY_(variable.Name(text, size))
#define ZoneNameVF(variable, ...) KYMO_TRACY_(variable.NameFmt(__VA_ARGS__))
#define ZoneValueV(variable, value) KYMO_TRACY_(variable.Value(static_cast<uint64_t>(value)))
#define ZoneColorV(variable, color) KYMO_TRACY_(variable.Color(color))
#define ZoneIsActiveV(variable) KYMO_TRACY_OR_(variable.IsActive(), false)
#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

#define FrameMark FrameMarkNamed(nullptr)
#define FrameMarkNamed(name) KYMO_TRACY_(___tracy_emit_frame_mark(name))
#define FrameMarkStart(name) KYMO_TRACY_(___tracy_emit_frame_mark_start(name))
#define FrameMarkEnd(name) KYMO_TRACY_(___tracy_emit_frame_mark_end(name))
#define FrameImage(image, width, height, offset, flip) \
  KYMO_TRACY_(::tracy::Profiler::SendFrameImage(image, width, height, offset, flip))

#define TracySectionEnter(...) TracySectionEnterCategory(0, __VA_ARGS__)
#define TracySectionEnterCategory(category, ...) \
  KYMO_TRACY_OR_(::tracy::Profiler::SectionEnter(category, __VA_ARGS__), 0U)
#define TracySectionLeave(id) KYMO_TRACY_(::tracy::Profiler::SectionLeave(id))
#define TracySectionSetup(category, ...) KYMO_TRACY_(::tracy::Profiler::SectionSetup(category, __VA_ARGS__))

#ifdef __FILE_NAME__
#define KYMO_TRACY_FILE_ __FILE_NAME__
#else
#define KYMO_TRACY_FILE_ __FILE__
#endif
#define KYMO_TRACY_QUOTE_(text) #text
#define KYMO_TRACY_PLACE_(line) " (" KYMO_TRACY_FILE_ ":" KYMO_TRACY_QUOTE_(line) ")"

#define TracyLockable(type, variable) TracyLockableN(type, variable, #variable KYMO_TRACY_PLACE_(__LINE__))
#define TracyLockableN(type, variable, name) KYMO_TRACY_LOCK_(Lockable, type, variable, name)
#define TracySharedLockable(type, variable) TracySharedLockableN(type, variable, #variable KYMO_TRACY_PLACE_(__LINE__))
#define TracySharedLockableN(type, variable, name) KYMO_TRACY_LOCK_(SharedLockable, type, variable, name)
#define LockMark(variable) static_cast<void>(variable)
#define LockableName(variable, text, size) KYMO_TRACY_(variable.CustomName(text, size))

#define TracyPlot(name, value) KYMO_TRACY_(::tracy::Profiler::PlotData(name, value))
#define TracyPlotConfig(name, format, step, fill, color) \
  KYMO_TRACY_(::tracy::Profiler::ConfigurePlot(name, format, step, fill, color))

#define TracyLogString(severity, color, depth, ...) \
  KYMO_TRACY_(::tracy::Profiler::LogString(::tracy::MessageSourceType::User, severity, color, depth, __VA_ARGS__))
#define TracyMessageCS(text, size, color, depth) \
  TracyLogString(::tracy::MessageSeverity::Info, color, depth, size, text)
#define TracyMessageLCS(text, color, depth) TracyLogString(::tracy::MessageSeverity::Info, color, depth, text)
#define TracyMessageS(text, size, depth) TracyMessageCS(text, size, 0, depth)
#define TracyMessageLS(text, depth) TracyMessageLCS(text, 0, depth)
#define TracyMessageC(text, size, color) TracyMessageCS(text, size, color, TRACY_CALLSTACK)
#define TracyMessageLC(text, color) TracyMessageLCS(text, color, TRACY_CALLSTACK)
#define TracyMessage(text, size) TracyMessageC(text, size, 0)
#define TracyMessageL(text) TracyMessageLC(text, 0)
#define TracyAppInfo(text, size) KYMO_TRACY_(::tracy::Profiler::MessageAppInfo(text, size))

#define TracyAllocNS(address, size, depth, pool) KYMO_TRACY_(kymo_tracy_allocate_(address, size, depth, pool))
#define TracyAllocS(address, size, depth) TracyAllocNS(address, size, depth, nullptr)
#define TracyAllocN(address, size, pool) TracyAllocNS(address, size, TRACY_CALLSTACK, pool)
#define TracyAlloc(address, size) TracyAllocS(address, size, TRACY_CALLSTACK)
#define TracyFreeN(address, pool) KYMO_TRACY_(KYMO_TRACY_FREE_(address, pool))
#define TracyFree(address) TracyFreeN(address, nullptr)
#define TracyFreeNS(address, depth, pool) TracyFreeN(address, pool)
#define TracyFreeS(address, depth) TracyFree(address)
#define TracyMemoryDiscard(pool) KYMO_TRACY_(___tracy_emit_memory_discard(pool))
#define TracyMemoryDiscardS(pool, depth) TracyMemoryDiscard(pool)
#define TracySecureAlloc TracyAlloc
#define TracySecureAllocS TracyAllocS
#define TracySecureAllocN TracyAllocN
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFree TracyFree
#define TracySecureFreeS TracyFreeS
#define TracySecureFreeN TracyFreeN
#define TracySecureFreeNS TracyFreeNS
#define TracySecureMemoryDiscard TracyMemoryDiscard
#define TracySecureMemoryDiscardS TracyMemoryDiscardS

#define TracyFiberEnter(fiber) KYMO_TRACY_(___tracy_fiber_enter(fiber))
#define TracyFiberEnterHint(fiber, group) TracyFiberEnter(fiber)
#define TracyFiberLeave KYMO_TRACY_(___tracy_fiber_leave())

#define TracyParamTypeInt 0
#define TracyParamTypeBool 1
#define TracyParamTypeTrigger 2
#define TracyParameterRegister(callback, data) KYMO_TRACY_(::tracy::Profiler::ParameterRegister(callback, data))
#define TracyParameterSetup(index, name, kind, value) \
  KYMO_TRACY_(::tracy::Profiler::ParameterSetup(index, name, kind, value))

#define TracyIsConnected KYMO_TRACY_OR_(::tracy::Profiler::IsConnected(), false)
#define TracyIsStarted KYMO_TRACY_OR_(true, false)
#define TracySetProgramName(name) KYMO_TRACY_(::tracy::Profiler::SetProgramName(name))
#define TracySourceCallbackRegister(callback, data) \
  KYMO_TRACY_(::tracy::Profiler::SourceCallbackRegister(callback, data))

// NOLINTEND

#endif
