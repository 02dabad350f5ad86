// Tracy's macros for OpenGL, recorded by Kymo. Include OpenGL's header, or a loader's, first. A thread has one context.
#ifndef KYMO_COMPAT_TRACY_OPENGL_HPP
#define KYMO_COMPAT_TRACY_OPENGL_HPP

#include "Tracy.hpp"

// NOLINTBEGIN: the names are Tracy's.

#if defined(KYMO_TRACY_IS_ON_) && !defined(TRACY_OPENGL_DISABLE)

#include "../detail/gpu_context.hpp"

// OpenGL ES has timer queries as an extension.
#if !defined(GL_TIMESTAMP) && defined(GL_TIMESTAMP_EXT)
#define KYMO_TRACY_GL_(name) name##EXT
#define KYMO_TRACY_GL_CONSTANT_(name) name##_EXT
#else
#define KYMO_TRACY_GL_(name) name
#define KYMO_TRACY_GL_CONSTANT_(name) name
#endif

namespace tracy {

class __attribute__((visibility("default"))) GpuCtx : public kymo_detail::TracyGpuContextBase {
 public:
  GpuCtx() {
    KYMO_TRACY_GL_(glGenQueries)(kQueries, names_);
    GLint bits = 0;
    KYMO_TRACY_GL_(glGetQueryiv)
    (KYMO_TRACY_GL_CONSTANT_(GL_TIMESTAMP), KYMO_TRACY_GL_CONSTANT_(GL_QUERY_COUNTER_BITS), &bits);
    if (bits == 0) {
      KYMO_MESSAGE("an OpenGL context has no timestamps, so it has no zones");
      return;
    }
    open("OpenGL", 1, static_cast<uint32_t>(bits));
    read_clock();
  }

  /// The calling thread's, or null.
  static GpuCtx*& current() {
    static thread_local GpuCtx* context = nullptr;
    return context;
  }

  void Collect() {
#ifdef TRACY_OPENGL_AUTO_CALIBRATION
    if (is_calibration_older_than(1000000000)) read_clock();
#endif
    collect([this](uint32_t first, uint64_t* ticks) {
      if (!is_issued_[first + 1]) return false;
      GLint is_available = 0;
      KYMO_TRACY_GL_(glGetQueryObjectiv)
      (names_[first + 1], KYMO_TRACY_GL_CONSTANT_(GL_QUERY_RESULT_AVAILABLE), &is_available);
      for (uint32_t edge = 0; edge < 2 && is_available != 0; ++edge) {
        GLuint64 result = 0;
        KYMO_TRACY_GL_(glGetQueryObjectui64v)(names_[first + edge], KYMO_TRACY_GL_CONSTANT_(GL_QUERY_RESULT), &result);
        ticks[edge] = result;
      }
      return is_available != 0;
    });
  }

  void write_timestamp(uint32_t query) {
    KYMO_TRACY_GL_(glQueryCounter)(names_[query], KYMO_TRACY_GL_CONSTANT_(GL_TIMESTAMP));
    is_issued_[query | 1U] = query % 2 != 0;
  }

 private:
  void read_clock() {
    GLint64 ticks = 0;
    const int64_t before = kymo_now();
    KYMO_TRACY_GL_(glGetInteger64v)(KYMO_TRACY_GL_CONSTANT_(GL_TIMESTAMP), &ticks);
    calibrate(static_cast<uint64_t>(ticks), before);
  }

  GLuint names_[kQueries];
  bool is_issued_[kQueries] = {};  // of the ends
};

class GpuCtxScope {
 public:
  GpuCtxScope(kymo_site* site, bool is_active)
      : context_(GpuCtx::current()),
        query_(is_active && context_ != nullptr ? context_->begin_zone(site) : uint32_t{GpuCtx::kNoQuery}) {
    if (query_ != GpuCtx::kNoQuery) context_->write_timestamp(query_);
  }
  GpuCtxScope(const SourceLocationData* location, bool is_active)
      : GpuCtxScope(KYMO_TRACY_SITE_OF_(location), is_active) {}
  GpuCtxScope(const SourceLocationData* location, int32_t /*depth*/, bool is_active)
      : GpuCtxScope(location, is_active) {}
  GpuCtxScope(uint32_t line, const char* file, size_t file_size, const char* function, size_t function_size,
              const char* name, size_t name_size, bool is_active)
      : GpuCtxScope(kymo_tracy_named_site_(line, file, file_size, function, function_size, name, name_size),
                    is_active) {}
  GpuCtxScope(uint32_t line, const char* file, size_t file_size, const char* function, size_t function_size,
              const char* name, size_t name_size, int32_t /*depth*/, bool is_active)
      : GpuCtxScope(line, file, file_size, function, function_size, name, name_size, is_active) {}
  ~GpuCtxScope() {
    if (query_ == GpuCtx::kNoQuery) return;
    context_->end_zone(query_);
    context_->write_timestamp(query_ + 1);
  }
  GpuCtxScope(const GpuCtxScope&) = delete;
  GpuCtxScope& operator=(const GpuCtxScope&) = delete;

 private:
  GpuCtx* context_;
  uint32_t query_;
};

}  // namespace tracy

#define TracyGpuContext ::tracy::GpuCtx::current() = new ::tracy::GpuCtx;
#define TracyGpuContextName(name, size) ::tracy::GpuCtx::current()->Name(name, size);
#define TracyGpuCollect ::tracy::GpuCtx::current()->Collect();
#define KYMO_TRACY_GL_ZONE_(variable, name, color, site, active) \
  KYMO_TRACY_SITE_(variable, name, color, 0);                    \
  KYMO_TRACY_DECLARE_(::tracy::GpuCtxScope variable(site, active))

#else

namespace tracy {
struct SourceLocationData;
class GpuCtxScope {
 public:
  GpuCtxScope(const SourceLocationData* /*location*/, bool /*is_active*/) {}
  GpuCtxScope(const SourceLocationData* /*location*/, int32_t /*depth*/, bool /*is_active*/) {}
};
}  // namespace tracy

#define TracyGpuContext
#define TracyGpuContextName(name, size)
#define TracyGpuCollect
#define KYMO_TRACY_GL_ZONE_(variable, name, color, site, active)

#endif

#define TracyGpuNamedZoneC(variable, name, color, active) \
  KYMO_TRACY_GL_ZONE_(variable, name, color, &KYMO_TRACY_SITE_NAME_(variable), active)
#define TracyGpuNamedZone(variable, name, active) TracyGpuNamedZoneC(variable, name, 0, active)
#define TracyGpuZoneC(name, color) TracyGpuNamedZoneC(___tracy_gpu_zone, name, color, true)
#define TracyGpuZone(name) TracyGpuZoneC(name, 0)
#define TracyGpuZoneTransient(variable, name, active) \
  KYMO_TRACY_GL_ZONE_(variable, "", 0, kymo_tracy_renamed_(&KYMO_TRACY_SITE_NAME_(variable), name), active)

// GPU zones have no call stacks.
#define TracyGpuNamedZoneCS(variable, name, color, depth, active) TracyGpuNamedZoneC(variable, name, color, active)
#define TracyGpuNamedZoneS(variable, name, depth, active) TracyGpuNamedZone(variable, name, active)
#define TracyGpuZoneCS(name, color, depth) TracyGpuZoneC(name, color)
#define TracyGpuZoneS(name, depth) TracyGpuZone(name)
#define TracyGpuZoneTransientS(variable, name, depth, active) TracyGpuZoneTransient(variable, name, active)

// NOLINTEND

#endif
