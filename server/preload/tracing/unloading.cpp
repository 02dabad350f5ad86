// Hooks dlclose, so that the unwinder forgets the code of a library that has gone.
#include <dlfcn.h>

#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {
namespace {

constinit Next<int(void*)> next_dlclose("dlclose");

// Looking dlclose up later would clear an error that the program has yet to ask dlerror for.
__attribute__((constructor)) void find_dlclose() {
  const Redirection redirection = redirection_of(next_dlclose, LinkedModule::own());
  server::redirect_exports({&redirection, 1});
}

}  // namespace

KYMO_HOOK int dlclose(void* handle) noexcept {
  const int result = next_dlclose(handle);
  if (const Api* api = current_api()) forget_unloaded(*api, false);
  return result;
}

}  // namespace kymo::hooks
