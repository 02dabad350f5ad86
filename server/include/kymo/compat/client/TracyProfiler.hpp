// Tracy's types, and the functions of its profiler that its macros and programs' own wrappers call.
#ifndef KYMO_COMPAT_TRACY_PROFILER_HPP
#define KYMO_COMPAT_TRACY_PROFILER_HPP

#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"

// NOLINTBEGIN: the names are Tracy's.

namespace tracy {

enum class PlotFormatType : uint8_t { Number, Memory, Percentage };
enum class MessageSourceType : uint8_t { User, Tracy };
enum class MessageSeverity : uint8_t { Trace, Debug, Info, Warning, Error, Fatal };

}  // namespace tracy

#ifdef KYMO_TRACY_IS_ON_

// Programs get these through Tracy's header, and many do not include them again.
#include <assert.h>
#include <time.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>
#if __cplusplus >= 201402L
#include <shared_mutex>
#endif

#include "../../kymo.hpp"
#include "../detail/parameters.hpp"

#define KYMO_TRACY_INLINE_ __attribute__((always_inline, no_instrument_function))

namespace tracy {

struct SourceLocationData {
  const char* name;
  const char* function;
  const char* file;
  uint32_t line;
  uint32_t color;
};

using ParameterCallback = kymo_detail::TracyParameters::Callback;
using SourceContentsCallback = char* (*)(void* data, const char* file, size_t& size);

class __attribute__((visibility("default"))) Profiler {
 public:
  static int64_t GetTime() { return kymo_now(); }
  static bool IsConnected() { return ___tracy_connected() != 0; }
  static void SetProgramName(const char* /*name*/) {}
  static void RequestShutdown() { kymo_flush(); }
  static bool HasShutdownFinished() { return true; }

  static void SendFrameMark(const char* name) { ___tracy_emit_frame_mark(name); }
  static void SendFrameImage(const void* pixels, uint16_t width, uint16_t height, uint8_t frames_ago,
                             bool is_bottom_up) {
    ___tracy_emit_frame_image(pixels, width, height, frames_ago, is_bottom_up);
  }

  /// Takes any number, and whatever converts to one, such as a std::atomic.
  template <typename Number>
  static void PlotData(const char* name, const Number& value) {
    const auto number = +value;
    KYMO_COUNT_(kymo_named_site(name, ""), number);
  }
  static void ConfigurePlot(const char* name, PlotFormatType format, bool has_steps, bool is_filled, uint32_t color) {
    ___tracy_emit_plot_config(name, static_cast<int32_t>(format), has_steps, is_filled, color);
  }

  KYMO_TRACY_INLINE_ static void LogString(MessageSourceType /*source*/, MessageSeverity severity, uint32_t color,
                                           int32_t depth, size_t size, const char* text) {
    ___tracy_emit_logString(static_cast<int8_t>(severity), static_cast<int32_t>(color), depth, size, text);
  }
  KYMO_TRACY_INLINE_ static void LogString(MessageSourceType source, MessageSeverity severity, uint32_t color,
                                           int32_t depth, const char* text) {
    LogString(source, severity, color, depth, KYMO_C_STRING, text);
  }
  static void MessageAppInfo(const char* text, size_t size) { kymo_message(text, size, 0); }

  static void ParameterRegister(ParameterCallback callback, void* data) {
    kymo_detail::TracyParameters::all().set_callback(callback, data);
  }
  static void ParameterSetup(uint32_t index, const char* name, uint8_t kind, int32_t value) {
    kymo_detail::TracyParameters::all().set_up(index, name, kind, value);
  }
  static void SourceCallbackRegister(SourceContentsCallback /*callback*/, void* /*data*/) {}

  /// A section is a span that is named after its text. Its id has the slot of its site in the low bits.
  __attribute__((format(printf, 2, 3))) static uint32_t SectionEnter(uint16_t category, const char* format, ...) {
    static std::atomic<uint32_t> count(0);
    KYMO_TRACY_FORMAT_(text, format);
    kymo_site* site = kymo_named_site(text, "");
    const size_t slot = kymo_tracy_slot_(section_sites(), site, KYMO_TRACY_SLOTS_);
    if (slot == KYMO_TRACY_SLOTS_) return 0;
    const uint32_t id =
        (count++ % (UINT32_MAX / KYMO_TRACY_SLOTS_) + 1) * KYMO_TRACY_SLOTS_ + static_cast<uint32_t>(slot);
    kymo_span(site, id, KYMO_PHASE_BEGIN);
    if (const char* name = category_name(category))
      kymo_arg_text(kymo_named_site("category", site->name), KYMO_OF_SPAN, id, name, KYMO_C_STRING);
    return id;
  }
  static void SectionLeave(uint32_t id) {
    if (const void* site =
            id != 0 ? __atomic_load_n(&section_sites()[id % KYMO_TRACY_SLOTS_], __ATOMIC_RELAXED) : nullptr)
      kymo_span(static_cast<kymo_site*>(const_cast<void*>(site)), id, KYMO_PHASE_END);
  }
  __attribute__((format(printf, 2, 3))) static void SectionSetup(uint16_t category, const char* format, ...) {
    KYMO_TRACY_FORMAT_(text, format);
    category_name(category) = kymo_named_site(text, "")->name;
  }

 private:
  static const void** section_sites() {
    static const void* sites[KYMO_TRACY_SLOTS_];
    return sites;
  }
  static std::atomic<const char*>& category_name(uint16_t category) {
    static std::atomic<const char*> names[UINT16_MAX + 1];
    return names[category];
  }
};

inline Profiler& GetProfiler() {
  static Profiler profiler;
  return profiler;
}
inline bool ProfilerAvailable() {
  return true;
}
inline bool IsProfilerStarted() {
  return true;
}
inline void StartupProfiler() {
  kymo_start();
}
inline void ShutdownProfiler() {
  kymo_stop();
}

}  // namespace tracy

#endif

// NOLINTEND

#endif
