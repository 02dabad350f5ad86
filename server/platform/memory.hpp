// The server's memory, beyond the plain mappings of common/base/mapping.hpp. None of it comes from malloc, and running
// out of it is a return value.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "common/base/bytes.hpp"
#include "common/base/mapping.hpp"

namespace kymo::server {

/// Constructs an object in pages of its own, or returns null.
template <typename T, typename... Arguments>
T* create(Arguments&&... arguments) {
  void* memory = map_memory(sizeof(T));
  return memory != nullptr ? new (memory) T(std::forward<Arguments>(arguments)...) : nullptr;
}

/// Creates zeroed memory of a fixed size that another process can map, and that outlives this process. Returns its
/// descriptor, or -1 where that is not possible.
int create_shared_memory(size_t size);

enum class IfMapped { fail, replace };
/// Maps exactly at `address`, or not at all. The memory is private if `descriptor` is -1, and otherwise is the shared
/// memory from `offset` on.
bool map_at(uint8_t* address, size_t size, int descriptor, size_t offset, IfMapped if_mapped = IfMapped::fail);
/// Adds `more` bytes to the mapping that ends at `end`, without moving it. It needs no descriptor, and never replaces
/// another mapping.
bool extend_mapping(uint8_t* end, size_t more);

/// Whether `evict_from_caches` may be called. Asking can be slow in a virtual machine, so keep the answer.
bool can_evict_from_caches();
void evict_from_caches(Bytes memory);

/// Stores before this reach memory before those after it, for whoever reads the memory of a dead process.
inline void keep_store_order() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace kymo::server
