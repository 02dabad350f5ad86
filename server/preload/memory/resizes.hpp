// Orders the free that a realloc makes before the next allocation at the same address.
//
// Whether a realloc frees its block is known only once it returns, and by then the allocator may have given the address
// to another thread. So the address is announced beforehand. Whichever of the two threads comes first records the free.
#pragma once

#include "common/base/plain.hpp"

namespace kymo::hooks {

/// Returns false if the table has no room for the block.
bool announce_resize(const void* block);

/// After a failed realloc. Returns false if the block is not announced.
bool withdraw_resize(const void* block);

/// If `block` is announced, calls `record_free` and ends the announcement. If another thread is doing just that, waits
/// until it has finished, but at most a tenth of a second.
void settle_resize(const void* block, Callback<> record_free);

/// For the child of a fork, which has lost the threads that were resizing.
void forget_resizes();

}  // namespace kymo::hooks
