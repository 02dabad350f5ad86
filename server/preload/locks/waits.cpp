#include "server/preload/locks/waits.hpp"

#include "server/platform/linux/unwinding/code_table.hpp"
#include "server/platform/linux/unwinding/unwinder.hpp"
#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {
namespace {

constinit int64_t threshold = 0;

/// Counts of waiting threads. Objects share the counters, by a hash of their address.
constinit std::array<std::atomic<uint32_t>, 1024> waiter_counts{};

std::atomic<uint32_t>& waiters_of(const Object& object) {
  return waiter_counts[(reinterpret_cast<uintptr_t>(object.address) * 0x9e3779b97f4a7c15 >> 40U) %
                       waiter_counts.size()];
}

}  // namespace

void set_threshold(int64_t nanoseconds) {
  threshold = nanoseconds;
}

bool may_have_waiters(const Object& object) {
  return waiters_of(object) != 0;
}

void record_notify(const Object& object) {
  const HookGuard hook_guard;
  if (const Api* api = hook_guard.api()) api->lock_notify(object.kind, object.address);
}

Wait::Wait(const Object& object, uint32_t flags, const Registers& caller, const Object& mutex)
    : object_(object), mutex_(mutex) {
  ++waiters_of(object);
  const HookGuard hook_guard;
  const Api* api = hook_guard.api();
  if (api == nullptr) return;
  const auto address = reinterpret_cast<uintptr_t>(object.address);
  const Path path(*api, caller);
  const uint32_t named = object.thread == 0 ? site_of_object(*api, address, object.kind->unit) : 0;
  if (mutex.kind != nullptr) kymo_lock_(mutex.kind, mutex.address, KYMO_RELEASE);
  is_recorded_ =
      api->trace_wait(object.kind, named, address, flags, object.thread, threshold, path.data(), path.size());
}

void Wait::end(bool has_mutex) const {
  --waiters_of(object_);
  const HookGuard hook_guard;
  const Api* api = hook_guard.api();
  if (api == nullptr) return;
  if (is_recorded_) api->lock_waited();
  if (mutex_.kind != nullptr && has_mutex) kymo_lock_(mutex_.kind, mutex_.address, KYMO_ACQUIRE);
}

}  // namespace kymo::hooks
