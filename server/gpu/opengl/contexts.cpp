#include "server/gpu/opengl/contexts.hpp"

#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "server/gpu/lasting.hpp"

namespace kymo::gpu::opengl {
namespace {

struct Known {
  std::mutex mutex;
  std::unordered_map<const void*, std::shared_ptr<Context>> contexts;
};

// The holder is never destroyed, because exit handlers may still draw.
constinit thread_local std::shared_ptr<Context>* held_context = nullptr;
constinit thread_local const void* held_handle = nullptr;

}  // namespace

Context* make_current(const void* handle, Loader loader, bool is_hooked) {
  std::shared_ptr<Context> context;
  auto& known = lasting<Known>();
  if (handle != nullptr) {
    const std::lock_guard lock(known.mutex);
    if (const auto found = known.contexts.find(handle); found != known.contexts.end()) {
      context = found->second;
    } else if (loader != nullptr) {
      context = known.contexts[handle] = std::make_shared<Context>(loader, is_hooked);
    }
  }
  delete std::exchange(held_context, context ? new std::shared_ptr(context) : nullptr);
  held_handle = handle;
  return context.get();
}

void forget(const void* handle) {
  auto& known = lasting<Known>();
  const std::lock_guard lock(known.mutex);
  known.contexts.erase(handle);
}

void note_swap_without_context() {
  if (wants_frame_images()) report_missing_image(kWindowIsNotCurrent);
}

Context* current_context() {
  return held_context != nullptr ? held_context->get() : nullptr;
}

const void* current_handle() {
  return held_handle;
}

}  // namespace kymo::gpu::opengl
