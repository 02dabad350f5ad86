// The functions of <kymo/opengl.h>.
#include <dlfcn.h>
#include <kymo/opengl.h>

#include <array>
#include <atomic>

#include "server/gpu/opengl/contexts.hpp"

namespace kymo::gpu::opengl {
namespace {

using GetCurrentContext = const void* (*)();

/// Those of GLX and EGL, once the program has used them.
constinit std::array<std::atomic<GetCurrentContext>, 2> getters{};

void find_getters() {
  struct Place {
    size_t getter;
    const char* library;
    const char* function;
  };
  for (const Place& place : {Place{0, "libGLX.so.0", "glXGetCurrentContext"},
                             {0, "libGL.so.1", "glXGetCurrentContext"},
                             {1, "libEGL.so.1", "eglGetCurrentContext"}}) {
    if (getters[place.getter] != nullptr) continue;
    // The handle is kept, so that the function stays loaded.
    void* library = dlopen(place.library, RTLD_LAZY | RTLD_NOLOAD);
    const auto getter =
        library != nullptr ? reinterpret_cast<GetCurrentContext>(dlsym(library, place.function)) : nullptr;
    if (getter != nullptr && getter() != nullptr) getters[place.getter] = getter;
  }
}

/// Without GLX or EGL, each thread counts as one context.
const void* ask_for_handle() {
  static thread_local const char kThread = 0;
  bool has_asked = false;
  for (const auto& each : getters) {
    const GetCurrentContext getter = each.load(std::memory_order_relaxed);
    if (const void* handle = getter != nullptr ? getter() : nullptr) return handle;
    has_asked |= getter != nullptr;
  }
  return has_asked ? nullptr : &kThread;
}

/// Null if the current context was not set up.
Context* find_context() {
  Context* last = current_context();
  if (last != nullptr && last->is_hooked()) return last;
  const void* handle = ask_for_handle();
  return last != nullptr && handle == current_handle() ? last : make_current(handle, nullptr, false);
}

void report_missing_setup() {
  static constinit std::atomic<bool> has_reported = false;
  if (has_reported.load(std::memory_order_relaxed) || has_reported.exchange(true)) return;
  KYMO_MESSAGE("An OpenGL zone was left out: KYMO_OPENGL_SETUP was not called while its context was current");
  kymo_track track;
  kymo_track_create(&track, "OpenGL without KYMO_OPENGL_SETUP", KYMO_TRACK_OTHER, 1, 64);
  kymo_track_fault(&track, KYMO_FAULT_NOT_TIMED, 0);
}

}  // namespace
}  // namespace kymo::gpu::opengl

using namespace kymo::gpu::opengl;

void kymo_opengl_setup(kymo_any_function get_function) {
  find_getters();
  const auto loader = reinterpret_cast<Loader>(get_function);
  const Context* context = find_context();
  if (context != nullptr && (context->is_hooked() || context->has_its_queries())) return;
  if (loader == nullptr || !TimerQueries::has_context(loader)) return;
  const void* handle = ask_for_handle();
  forget(handle);
  make_current(nullptr, nullptr, false);
  make_current(handle, loader, false);
}

void kymo_opengl_finish() {
  Context* context = find_context();
  if (context == nullptr) return;
  context->finish();
  if (context->is_hooked()) return;
  forget(current_handle());
  make_current(nullptr, nullptr, false);
}

uint64_t kymo_opengl_begin(kymo_site* site, const char* name, size_t size) {
  Context* context = find_context();
  if (context == nullptr) {
    report_missing_setup();
    return UINT64_MAX;
  }
  context->begin(*site, kymo::gpu::name_of(name, size));
  return reinterpret_cast<uintptr_t>(context);
}

void kymo_opengl_end(uint64_t context) {
  Context* current = find_context();
  if (current != nullptr && (context == 0 || context == reinterpret_cast<uintptr_t>(current))) current->end();
}
