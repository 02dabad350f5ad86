#include "server/preload/tracing/tracing.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <new>
#include <string_view>

#include "common/base/plain.hpp"

__thread bool kymo_is_in_hook_v1 = false;

namespace kymo::hooks {
namespace {

constinit std::atomic<const Api*> no_api = nullptr;
constinit thread_local bool is_resolving = false;

using Handler = void (*)();
constinit Next<int(Handler, Handler, Handler, void*)> next_register("__register_atfork");

}  // namespace

constinit std::atomic<std::atomic<const Api*>*> published_api = &no_api;

/// What pthread_atfork calls. The server's handlers must be the first, so that it takes its locks last: a thread may
/// need them for an event while it holds a lock that another library's handler waits for.
KYMO_HOOK int add_fork_handlers(Handler before, Handler in_parent, Handler in_child,
                                void* module) __asm__("__register_atfork");
int add_fork_handlers(Handler before, Handler in_parent, Handler in_child, void* module) {
  kymo_api_v1();
  return next_register(before, in_parent, in_child, module);
}

void start_tracing() {
  const int error = errno;
  const HookGuard hook_guard;
  const Api* api = kymo_api_v1();
  // The copy that serves the process may be a program's own, and of an earlier release.
  const bool is_recording = api->size > server::kFirstApiBytes ? api->prepare_recording() : api->start() != 0;
  void* page = is_recording ? map_memory(sizeof no_api) : nullptr;
  if (page != nullptr) {
    // A child of _Fork or of a raw clone runs no handlers, and would write to its parent's lanes.
    madvise(page, sizeof no_api, MADV_WIPEONFORK);
    published_api = new (page) std::atomic<const Api*>(api);
    pthread_atfork(nullptr, nullptr, [] { *published_api.load() = kymo_api_v1(); });
  }
  errno = error;
}

void report_missing_hooks() {
  constexpr std::string_view kText =
      "Kymo could not hook a library's symbols, so calls from RTLD_DEEPBIND plugins and to an allocator's own "
      "functions may be missing";
  const HookGuard hook_guard;
  if (const Api* api = hook_guard.api()) api->message(kText.data(), kText.size(), 0);
}

uint64_t number_in_variable(const char* name, uint64_t usual) {
  const char* text = secure_getenv(name);
  if (text == nullptr) return usual;
  const char* end = text + std::strlen(text);
  uint64_t number = usual;
  return std::from_chars(text, end, number).ptr == end ? number : usual;
}

void* find_next(const char* name, const char* version) {
  if (std::exchange(is_resolving, true)) return nullptr;
  const int error = errno;
  void* found = version != nullptr ? dlvsym(RTLD_NEXT, name, version) : nullptr;
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  if (found == nullptr) dlerror();  // or the program would take that for its own failure
  errno = error;
  is_resolving = false;
  return found;
}

}  // namespace kymo::hooks
