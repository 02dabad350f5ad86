#include "server/preload/opengl/entry_points.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstring>
#include <utility>

#include "server/gpu/call_zones.hpp"
#include "server/preload/next_definition.hpp"
#include "server/preload/opengl/calls.hpp"

#define KYMO_WORDS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l
#define KYMO_ARGUMENTS \
  { a, b, c, d, e, f, g, h, i, j, k, l }

namespace kymo::gpu::opengl {
namespace {

struct Hook {
  kymo_site site;
  Word (*handler)(const Call&);
  std::atomic<void*> linked = nullptr;  // what the program would have been linked to
};

#define KYMO_INDEX(name, handler) name##_index,
enum HookIndex : size_t { KYMO_OPENGL_HOOKS(KYMO_INDEX) kHookCount };
#define KYMO_ROW(name, handler) {site_named(#name), handler},
constinit std::array<Hook, kHookCount> hooks{{KYMO_OPENGL_HOOKS(KYMO_ROW)}};

/// Whether the thread is in a hooked call. What a driver or an overlay calls from there is not the program's.
constinit thread_local bool is_inside = false;

Word run(Hook& hook, void* function, const Arguments& arguments) {
  const Call call{reinterpret_cast<AnyFunction>(function), hook.site, arguments};
  if (function == nullptr) return 0;
  if (is_inside) return call();
  is_inside = true;
  const Word result = hook.handler(call);
  is_inside = false;
  return result;
}

Hook* hook_named(const char* name) {
  if (name == nullptr || (std::strncmp(name, "gl", 2) != 0 && std::strncmp(name, "egl", 3) != 0)) return nullptr;
  for (Hook& hook : hooks) {
    if (std::strcmp(hook.site.name, name) == 0) return &hook;
  }
  return nullptr;
}

using LookUp = void* (*)(void*, const char*);

[[gnu::noinline]] LookUp real_dlsym() {
#ifdef __x86_64__
  constexpr const char* kFirstVersion = "GLIBC_2.2.5";
#else
  constexpr const char* kFirstVersion = "GLIBC_2.17";
#endif
  static constinit std::atomic<void*> address = nullptr;
  if (address == nullptr) address = dlvsym(RTLD_NEXT, "dlsym", kFirstVersion);
  return reinterpret_cast<LookUp>(address.load());
}

bool is_in_this_library(const void* address) {
  Dl_info its{};
  Dl_info own{};
  return dladdr(address, &its) != 0 && dladdr(&hooks, &own) != 0 && its.dli_fbase == own.dli_fbase;
}

/// The module stays loaded from now on, since its functions are remembered.
void* keep_module_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

/// Looks in the module that has `address`, and in the libraries that it needs. It never finds a hook.
void* find_beside(const void* address, const char* name) {
  void* module = keep_module_of(address);
  void* function = module != nullptr ? real_dlsym()(module, name) : nullptr;
  return function != nullptr && !is_in_this_library(function) ? function : nullptr;
}

/// What `caller` would reach without this library.
void* find_linked(Hook& hook, const void* caller) {
  void* function = hook.linked.load(std::memory_order_relaxed);
  if (function != nullptr) return function;
  // A plugin that was loaded with RTLD_LOCAL brings its own libraries.
  function = real_dlsym()(RTLD_NEXT, hook.site.name);
  if (function == nullptr) function = find_beside(caller, hook.site.name);
  // After a tail call, the caller is not the module that made it.
  for (const char* name : {"libGL.so.1", "libOpenGL.so.0", "libGLX.so.0", "libEGL.so.1", "libGLESv2.so.2"}) {
    void* library = function == nullptr ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (library != nullptr) function = real_dlsym()(library, hook.site.name);
  }
  if (function != nullptr) keep_module_of(function);
  return hook.linked = function;
}

/// One name may stand for several functions: those of libGL, of libGLESv2, and of a translator such as ANGLE. Each that
/// the program looks up takes a slot, which has an entry point of its own.
struct Slot {
  std::atomic<Hook*> hook = nullptr;
  std::atomic<void*> function = nullptr;
};
constinit std::array<Slot, kHookCount * 5> slots{};

[[gnu::noinline]] Word run_slot(size_t index, const Arguments& arguments) {
  return run(*slots[index].hook, slots[index].function, arguments);
}

template <size_t kIndex>
Word enter_slot(KYMO_WORDS) {
  return run_slot(kIndex, KYMO_ARGUMENTS);
}

template <size_t... kIndices>
constexpr std::array<AnyFunction, sizeof...(kIndices)> entries_of(std::index_sequence<kIndices...> /*all*/) {
  return {enter_slot<kIndices>...};
}
constexpr auto kSlotEntries = entries_of(std::make_index_sequence<std::tuple_size_v<decltype(slots)>>());

[[gnu::noinline]] Word run_linked(HookIndex index, const void* caller, const Arguments& arguments) {
  return run(hooks[index], find_linked(hooks[index], caller), arguments);
}

[[gnu::noinline]] void* look_up(Hook& hook, void* library, const void* caller) {
  void* function = real_dlsym()(library, hook.site.name);
  if (function == nullptr) return nullptr;
  if (!is_in_this_library(function)) return is_inside ? function : hook_for(hook.site.name, function);
  // A program that asks whether OpenGL is loaded must not find the hook instead.
  void* real = library == RTLD_DEFAULT ? find_beside(caller, hook.site.name) : nullptr;
  if (real == nullptr) real = real_dlsym()(RTLD_NEXT, hook.site.name);
  return hook_for(hook.site.name, real);
}

}  // namespace

void* find_sibling(const void* function, const char* name) {
  void* sibling = find_beside(function, name);
  return sibling != nullptr ? sibling : find_linked(*hook_named(name), function);
}

void* hook_for(const char* name, void* function) {
  Hook* hook = function != nullptr ? hook_named(name) : nullptr;
  if (hook == nullptr || is_in_this_library(function)) return function;
  for (size_t index = 0; index < slots.size(); ++index) {
    Slot& slot = slots[index];
    if (Hook* owner = nullptr; slot.hook.compare_exchange_strong(owner, hook)) {
      slot.function = function;
      keep_module_of(function);
      dlerror();  // NOLINT(concurrency-mt-unsafe): it is the thread's own. The program's look-up has succeeded.
    }
    if (slot.hook == hook && slot.function == function) return reinterpret_cast<void*>(kSlotEntries[index]);
  }
  return function;
}

#define KYMO_EXPORT(name, handler)                                                \
  KYMO_HOOK Word name(KYMO_WORDS) {                                               \
    return run_linked(name##_index, __builtin_return_address(0), KYMO_ARGUMENTS); \
  }
KYMO_OPENGL_HOOKS(KYMO_EXPORT)

/// The C library's dlsym goes by its caller's address, so it must be reached by a tail call.
KYMO_HOOK void* dlsym(void* __restrict handle, const char* __restrict name) noexcept {
  Hook* hook = handle != RTLD_NEXT ? hook_named(name) : nullptr;
  if (hook != nullptr) return look_up(*hook, handle, __builtin_return_address(0));
  return real_dlsym()(handle, name);
}

}  // namespace kymo::gpu::opengl
