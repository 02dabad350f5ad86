#include "server/hooks/blocks.hpp"

#include <utility>

#include "server/hooks/unwinder.hpp"

namespace kymo::hooks {
namespace {

constinit kymo_site pool{0, 0, 0, 0, "malloc", "", "", ""};

/// It is written into the block: every allocator gives at least a word.
struct Orphan {
  Orphan* next;
};

constinit std::atomic<Orphan*> orphans = nullptr;
constinit std::atomic<void (*)(void*)> release_orphan = nullptr;

void report_free(const Api& api, void* block) {
  recorded.clear(block);
  api.free(&pool, block);
}

void free_orphans(const Api& api) {
  if (orphans.load(std::memory_order_relaxed) == nullptr) return;
  for (Orphan* orphan = orphans.exchange(nullptr); orphan != nullptr;) {
    Orphan* const block = std::exchange(orphan, orphan->next);
    if (recorded.has(block)) report_free(api, block);  // not in a child that has been forked meanwhile
    release_orphan.load()(block);
  }
}

}  // namespace

constinit uint64_t sample_interval = 0;
constinit thread_local Sampler sampler;
constinit Marks recorded;

void record_allocation(const Inside& inside, void* block, size_t size, const Registers& caller) {
  const Api* api = inside.api();
  if (api == nullptr) return;
  free_orphans(*api);
  const Path path(*api, caller);
  const Weight weight = sampler.weigh(size, sample_interval);
  if (recorded.set(block))
    api->trace_allocation(&pool, reinterpret_cast<uintptr_t>(block), weight.bytes, weight.blocks, path.data(),
                          path.size());
}

bool record_free(const Inside& inside, void* block) {
  const Api* api = inside.api();
  if (api == nullptr) return false;
  free_orphans(*api);
  report_free(*api, block);
  return true;
}

bool leave_to_others(void* block, void (*release)(void*)) {
  const Api* api = current_api();
  if (api == nullptr || !api->is_recording()) return false;
  release_orphan = release;
  auto* orphan = static_cast<Orphan*>(block);
  orphan->next = orphans;
  while (!orphans.compare_exchange_weak(orphan->next, orphan)) {
  }
  return true;
}

}  // namespace kymo::hooks
