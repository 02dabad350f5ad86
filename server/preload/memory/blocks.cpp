#include "server/preload/memory/blocks.hpp"

#include <utility>

#include "server/platform/linux/unwinding/unwinder.hpp"
#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {
namespace {

constinit kymo_site pool{0, 0, 0, 0, "malloc", "", "", ""};

/// A block whose free has been left to other threads. This is written into it: every allocator gives at least a word.
struct DeferredFree {
  DeferredFree* next;
};

/// The blocks that one function must free.
struct DeferredList {
  std::atomic<Release> release;
  std::atomic<DeferredFree*> first;
};

constinit std::array<DeferredList, 16> deferred_lists{};
constinit std::atomic<bool> has_deferred_frees = false;

/// Null if all lists belong to other functions.
DeferredList* deferred_list_of(Release release) {
  for (DeferredList& list : deferred_lists) {
    if (Release owner = nullptr; list.release.compare_exchange_strong(owner, release) || owner == release) return &list;
  }
  return nullptr;
}

void report_free(const Api& api, void* block) {
  recorded.clear(block);
  api.free(&pool, block);
}

void run_deferred_frees(const Api& api) {
  if (!has_deferred_frees.load(std::memory_order_relaxed) || !has_deferred_frees.exchange(false)) return;
  for (DeferredList& list : deferred_lists) {
    DeferredFree* deferred = list.first.exchange(nullptr);
    // A plugin may have taken its allocator with it.
    if (deferred == nullptr || !loaded_at(reinterpret_cast<uintptr_t>(list.release.load()))) continue;
    while (deferred != nullptr) {
      DeferredFree* const block = std::exchange(deferred, deferred->next);
      if (recorded.has(block)) report_free(api, block);  // not in a child that has been forked meanwhile
      list.release.load()(block);
    }
  }
}

/// Frees the remaining deferred blocks at exit, since there may be no later call to do it.
__attribute__((destructor)) void run_last_deferred_frees() {
  const HookGuard hook_guard;
  if (const Api* api = has_deferred_frees ? hook_guard.api() : nullptr) run_deferred_frees(*api);
}

bool is_part_of_new(const Registers& caller) {
  return hook_code.contains(code_of_last_new.contains(caller.resume) ? first_caller_outside(code_of_last_new, caller)
                                                                     : caller.resume);
}

}  // namespace

constinit uint64_t sample_interval = 0;
constinit thread_local Sampler sampler;
constinit TrackedBlocks recorded;
constinit AddressRange hook_code;
constinit thread_local AddressRange code_of_last_new;

void record_allocation(const HookGuard& hook_guard, void* block, size_t size, const Registers& caller) {
  const Api* api = hook_guard.api();
  if (api == nullptr || is_part_of_new(caller)) return;
  run_deferred_frees(*api);
  const Path path(*api, caller);
  const Weight weight = sampler.weigh(size, sample_interval);
  if (recorded.set(block))
    api->trace_allocation(&pool, reinterpret_cast<uintptr_t>(block), weight.bytes, weight.blocks, path.data(),
                          path.size());
}

bool record_free(const HookGuard& hook_guard, void* block) {
  const Api* api = hook_guard.api();
  if (api == nullptr) return false;
  run_deferred_frees(*api);
  report_free(*api, block);
  return true;
}

bool defer_free(void* block, Release release) {
  const Api* api = current_api();
  if (api == nullptr || !api->is_recording() || release == nullptr) return false;
  DeferredList* list =
      reinterpret_cast<uintptr_t>(block) % alignof(DeferredFree) == 0 ? deferred_list_of(release) : nullptr;
  if (list == nullptr) return false;
  auto* deferred = static_cast<DeferredFree*>(block);
  deferred->next = list->first;
  while (!list->first.compare_exchange_weak(deferred->next, deferred)) {
  }
  has_deferred_frees = true;
  return true;
}

void Resize::begin(const HookGuard& hook_guard, void* old) {
  recorded.clear(old);
  const Api* api = hook_guard.api();
  if (api == nullptr) return;
  if (!record_extension(*api, &pool, Extension::resize, reinterpret_cast<uintptr_t>(old))) return api->free(&pool, old);
  old_ = old;
}

void Resize::finish(const HookGuard& hook_guard, Outcome outcome) const {
  if (outcome == Outcome::failed) recorded.set(old_);
  if (outcome == Outcome::resized && sample_interval == 0) return;
  if (const Api* api = hook_guard.api())
    record_extension(*api, &pool, Extension::resized, outcome == Outcome::failed ? 1 : 0);
}

}  // namespace kymo::hooks
