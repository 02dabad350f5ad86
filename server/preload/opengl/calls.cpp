#include "server/preload/opengl/calls.hpp"

#include "server/gpu/call_zones.hpp"
#include "server/gpu/opengl/contexts.hpp"
#include "server/preload/opengl/entry_points.hpp"

namespace kymo::gpu::opengl {
namespace {

constinit kymo_site group_site = site_named("debug group");

constinit thread_local Context* context = nullptr;

/// `getter` names the function that looks up the others.
Word switch_context(const Call& call, const void* handle, const char* getter) {
  // A context is often released just before it is destroyed.
  if (context != nullptr && handle == nullptr) context->collect(true);
  const Word result = call();
  if (static_cast<int32_t>(result) == 0) return result;
  const auto loader = reinterpret_cast<Loader>(find_sibling(reinterpret_cast<void*>(call.function), getter));
  context = make_current(handle, loader, true);
  if (context != nullptr) context->set_window(call.arguments[1]);
  return result;
}

template <typename Value>
Word get_value(const Call& call) {
  const Word result = call();
  if (auto* value = call.pointer<Value>(1); context != nullptr && call.integer(0) == kGpuDisjoint && value != nullptr) {
    if (context->share_disjoint(*value != 0)) *value = 1;
  }
  return result;
}

Word wait_for_gpu(const Call& call) {
  const CallZone zone(call.site, CallKind::waits_for_gpu);
  return call();
}

}  // namespace

Word on_work(const Call& call) {
  if (context != nullptr) context->note_work();
  return call();
}

Word on_slow_call(const Call& call) {
  const CallZone zone(call.site);
  return call();
}

/// A driver that compiles on other threads makes the program wait here.
Word on_status_query(const Call& call) {
  constexpr int32_t kCompileStatus = 0x8B81;
  constexpr int32_t kLinkStatus = 0x8B82;
  return call.integer(1) == kCompileStatus || call.integer(1) == kLinkStatus ? on_slow_call(call) : call();
}

Word on_finish(const Call& call) {
  if (context != nullptr) context->before_wait();
  const Word result = wait_for_gpu(call);
  if (context != nullptr) context->collect(true);
  return result;
}

Word on_fence_wait(const Call& call) {
  const bool only_polls = call.arguments[2] == 0;
  if (only_polls) return call();
  if (context != nullptr) context->before_wait();
  const Word result = wait_for_gpu(call);
  if (context != nullptr) context->collect(false);
  return result;
}

Word on_swap(const Call& call) {
  if (context != nullptr) {
    context->before_swap(
        {std::string_view(call.site.name).starts_with("egl"), call.pointer<void>(0), call.arguments[1]});
  } else {
    note_swap_without_context();
  }
  Word result = 0;
  {
    const CallZone zone(call.site, CallKind::waits_to_present);
    result = call();
  }
  if (context != nullptr) context->after_swap(call.arguments[1]);
  return result;
}

Word on_push_group(const Call& call) {
  const int32_t size = call.integer(2);
  if (context != nullptr) context->begin(group_site, name_of(call.pointer<char>(3), size < 0 ? KYMO_C_STRING : size));
  return call();
}

Word on_push_marker(const Call& call) {
  const int32_t size = call.integer(0);
  if (context != nullptr) context->begin(group_site, name_of(call.pointer<char>(1), size <= 0 ? KYMO_C_STRING : size));
  return call();
}

Word on_pop_group(const Call& call) {
  if (context != nullptr) context->end();
  return call();
}

Word on_new_list(const Call& call) {
  if (context != nullptr) context->note_display_list(true);
  return call();
}

Word on_end_list(const Call& call) {
  if (context != nullptr) context->note_display_list(false);
  return call();
}

Word on_get_integer(const Call& call) {
  return get_value<int32_t>(call);
}

Word on_get_boolean(const Call& call) {
  return get_value<uint8_t>(call);
}

Word on_create_context(const Call& call) {
  const Word handle = on_slow_call(call);
  // Closing a display destroys its contexts, whose handles may then come again.
  forget(reinterpret_cast<const void*>(handle));  // NOLINT(performance-no-int-to-ptr): it was returned as a pointer
  return handle;
}

Word on_destroy_context(const Call& call) {
  if (context != nullptr) context->collect(true);
  forget(call.pointer<void>(1));
  return call();
}

Word on_glx_make_current(const Call& call) {
  return switch_context(call, call.pointer<void>(2), "glXGetProcAddressARB");
}

Word on_glx_make_context_current(const Call& call) {
  return switch_context(call, call.pointer<void>(3), "glXGetProcAddressARB");
}

Word on_egl_make_current(const Call& call) {
  return switch_context(call, call.pointer<void>(3), "eglGetProcAddress");
}

Word on_egl_release_thread(const Call& call) {
  return switch_context(call, nullptr, "eglGetProcAddress");
}

Word on_get_address(const Call& call) {
  void* function = reinterpret_cast<void*>(call());  // NOLINT(performance-no-int-to-ptr): it was returned as a pointer
  return reinterpret_cast<Word>(hook_for(call.pointer<char>(0), function));
}

}  // namespace kymo::gpu::opengl
