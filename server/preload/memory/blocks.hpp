// Records what the hooks of libkymo-memory.so see, as the pool "malloc". All of it keeps errno.
#pragma once

#include "server/platform/linux/unwinding/loaded_module.hpp"
#include "server/platform/linux/unwinding/machine.hpp"
#include "server/preload/memory/sampling.hpp"
#include "server/preload/memory/tracked_blocks.hpp"
#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {

/// Bytes between samples, or 0 for every block.
extern constinit uint64_t sample_interval;
extern constinit thread_local Sampler sampler;
extern constinit TrackedBlocks recorded;

/// An allocator's `operator new` does not run under a HookGuard: it may throw, and it may call the program's
/// new-handler, whose frees must take effect at once. When it calls a hook in turn, the stack shows that: only the
/// allocator's frames lie between the two hooks. These two variables are the address ranges of the hooks, and of the
/// allocator whose `new` this thread called last.
extern constinit AddressRange hook_code;
extern constinit thread_local AddressRange code_of_last_new;

/// Records the allocation of a block that the sampler has chosen, with its call stack.
void record_allocation(const HookGuard& hook_guard, void* block, size_t size, const Registers& caller);

/// Call this with the result of every allocation, which it returns.
[[gnu::always_inline]] inline void* note_allocation(const HookGuard& hook_guard, void* block, size_t size,
                                                    const Registers& caller) {
  if (block != nullptr && sampler.chooses(size, sample_interval)) record_allocation(hook_guard, block, size, caller);
  return block;
}

/// Records the free of a block that is `recorded`. Call it before the allocator can give its address to another thread.
/// Returns false if this thread cannot record it.
bool record_free(const HookGuard& hook_guard, void* block);

using Release = void (*)(void*);

/// Defers a free that this thread cannot record: the next thread to record anything will also free it, with `release`.
/// The C library frees some of a thread's memory after the thread has lost its lane. Returns false if the caller must
/// free the block itself.
bool defer_free(void* block, Release release);

/// Call this before every free. Returns false if the block has been left to other threads, and must not be freed now.
[[gnu::always_inline]] inline bool note_free(const HookGuard& hook_guard, void* block, Release release) {
  if (!recorded.has(block) || record_free(hook_guard, block)) [[likely]]
    return true;
  if (defer_free(block, release)) return false;
  recorded.clear(block);
  return true;
}

/// The old block's side of a realloc. Make it before the call. A realloc that succeeds counts as a free and an
/// allocation, also where the block stays in its place, and one that fails counts as nothing.
///
/// Whether the block is freed is known only once the call returns, and by then another thread may have its address. So
/// the resize is recorded beforehand, and the client settles it. No thread waits for another.
class Resize {
 public:
  enum class Outcome : uint8_t { resized, freed, failed };

  Resize(const HookGuard& hook_guard, void* old) {
    if (recorded.has(old)) begin(hook_guard, old);
  }

  /// Call this before the new block is noted.
  void end(const HookGuard& hook_guard, Outcome outcome) const {
    if (old_ != nullptr) finish(hook_guard, outcome);
  }

  /// The outcome of a call that returns the new block. `frees_anyway` says whether a null result frees the old one.
  static Outcome outcome_of(const void* block, bool frees_anyway) {
    return block != nullptr ? Outcome::resized : frees_anyway ? Outcome::freed : Outcome::failed;
  }

 private:
  void begin(const HookGuard& hook_guard, void* old);
  void finish(const HookGuard& hook_guard, Outcome outcome) const;

  void* old_ = nullptr;
};

}  // namespace kymo::hooks
