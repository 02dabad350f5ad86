// Maps each return address of the -finstrument-functions entry hook (a `hook_return`) to its function's site. Look-ups
// take no lock.
#pragma once

#include <atomic>
#include <cstdint>

#include "common/format/format.hpp"
#include "server/platform/mutex.hpp"

namespace kymo::server {

/// An inlined function has an entry for each copy. Entries never change or go.
struct FunctionEntry {
  std::atomic<uintptr_t> hook_return;  // 0 while it is free
  uint32_t offset;                     // from the stack pointer there to the return address
  Symbol word;                         // the symbol of the function's begin; 0 for a function that is left out
};

struct FunctionTable {
  size_t mask;
  FunctionEntry* entries;

  /// The entry for that return address, or the free one where it would be.
  [[nodiscard]] FunctionEntry& find(uintptr_t hook_return) const {
    for (size_t slot = hook_return * 0x9e3779b97f4a7c15 >> 40U;; ++slot) {
      const uintptr_t found = entries[slot & mask].hook_return.load(std::memory_order_acquire);
      if (found == hook_return || found == 0) return entries[slot & mask];
    }
  }
};

extern constinit std::atomic<const FunctionTable*> function_table;
/// Guards additions to the table. Lock it before the mutex of `Sites`, also across a fork.
inline constinit Mutex function_table_mutex;

/// Gives the function a site, which has its module and address. Null if there is no memory. The thread must have a
/// lane.
const FunctionEntry* add_function(uintptr_t hook_return, uintptr_t function, uint32_t offset);

}  // namespace kymo::server
