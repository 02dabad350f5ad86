// Tracy's class for a zone, which its macros declare and programs' own wrappers use.
#ifndef KYMO_COMPAT_TRACY_SCOPED_HPP
#define KYMO_COMPAT_TRACY_SCOPED_HPP

#include "TracyProfiler.hpp"

#ifdef KYMO_TRACY_IS_ON_

// NOLINTBEGIN: the names are Tracy's.

namespace tracy {

class ScopedZone {
 public:
  KYMO_TRACY_INLINE_ explicit ScopedZone(TracyCZoneCtx begun) : zone_(begun) {}
  KYMO_TRACY_INLINE_ ScopedZone(const SourceLocationData* location, int32_t depth = 0, bool is_active = true)
      : zone_(kymo_tracy_begin_(KYMO_TRACY_SITE_OF_(location), depth, is_active)) {}
  /// Before Tracy 0.12, there was a form without the depth.
  KYMO_TRACY_INLINE_ ScopedZone(const SourceLocationData* location, bool is_active)
      : ScopedZone(location, 0, is_active) {}
  KYMO_TRACY_INLINE_ ScopedZone(uint32_t line, const char* file, size_t file_size, const char* function,
                                size_t function_size, const char* name, size_t name_size, uint32_t color, int32_t depth,
                                bool is_active = true)
      : zone_(kymo_tracy_begin_named_(
            kymo_tracy_sized_site_(line, file, file_size, function, function_size, name_size != 0, color), name,
            name_size, depth, is_active)) {}
  KYMO_TRACY_INLINE_ ScopedZone(uint32_t line, const char* file, size_t file_size, const char* function,
                                size_t function_size, const char* name, size_t name_size, uint32_t color,
                                bool is_active = true)
      : ScopedZone(line, file, file_size, function, function_size, name, name_size, color, 0, is_active) {}
  KYMO_TRACY_INLINE_ ScopedZone(uint32_t line, const char* file, size_t file_size, const char* function,
                                size_t function_size, const char* name, size_t name_size, int32_t depth,
                                bool is_active = true)
      : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0U, depth, is_active) {}
  KYMO_TRACY_INLINE_ ScopedZone(uint32_t line, const char* file, size_t file_size, const char* function,
                                size_t function_size, const char* name, size_t name_size, bool is_active = true)
      : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0U, 0, is_active) {}
  KYMO_TRACY_INLINE_ ~ScopedZone() { ___tracy_emit_zone_end(zone_); }
  ScopedZone(const ScopedZone&) = delete;
  ScopedZone& operator=(const ScopedZone&) = delete;

  void Text(const char* text, size_t size) const { ___tracy_emit_zone_text(zone_, text, size); }
  void Name(const char* text, size_t size) const { ___tracy_emit_zone_name(zone_, text, size); }
  void Color(uint32_t color) const { ___tracy_emit_zone_color(zone_, color); }
  void Value(uint64_t value) const { ___tracy_emit_zone_value(zone_, value); }
  bool IsActive() const { return zone_.id != 0; }

  __attribute__((format(printf, 2, 3))) void TextFmt(const char* format, ...) const {
    if (!IsActive()) return;
    KYMO_TRACY_FORMAT_(text, format);
    Text(text, KYMO_C_STRING);
  }
  __attribute__((format(printf, 2, 3))) void NameFmt(const char* format, ...) const {
    if (!IsActive()) return;
    KYMO_TRACY_FORMAT_(text, format);
    Name(text, KYMO_C_STRING);
  }

 private:
  const TracyCZoneCtx zone_;
};

}  // namespace tracy

// NOLINTEND

#endif
#endif
