// Records what the hooks of libkymo-memory.so see, as the pool "malloc". All of it keeps errno.
#pragma once

#include "server/hooks/machine.hpp"
#include "server/hooks/marks.hpp"
#include "server/hooks/sampling.hpp"
#include "server/hooks/tracing.hpp"

namespace kymo::hooks {

/// Bytes between samples, or 0 for every block.
extern constinit uint64_t sample_interval;
extern constinit thread_local Sampler sampler;
extern constinit Marks recorded;

/// Of a block that has been chosen.
void record_allocation(const Inside& inside, void* block, size_t size, const Registers& caller);

/// Of a block that is `recorded`, before the allocator can give its address to another thread. Returns false if this
/// thread cannot record it.
bool record_free(const Inside& inside, void* block);

/// For such a block: the next thread to record anything will also free it, with `release`. The C library frees some of
/// a thread's memory once that has lost its lane. Returns false if nothing is being recorded.
bool leave_to_others(void* block, void (*release)(void*));

}  // namespace kymo::hooks
