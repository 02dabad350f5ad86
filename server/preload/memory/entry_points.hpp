// The functions through which allocators hand out and take back blocks, and where each has its arguments.
#pragma once

#include <cstdint>
#include <span>

namespace kymo::hooks {

enum class Operation : uint8_t {
  allocate,          // returns the block
  allocate_through,  // stores the block through the pointer at `block`, and returns 0, as posix_memalign does
  copy_string,       // returns a block that has just room for the string in it
  free,
  resize,          // as realloc
  resize_or_free,  // as BSD's reallocf, which frees the block when it fails
  resize_through,  // as NetBSD's reallocarr, which has a pointer to the block's address, and returns 0
  expand,          // as realloc, but never frees the block without giving a new one
  expand_up_to,    // as jemalloc's xallocx(block, size, extra, flags), which returns the block's real size
  destroy_heap,    // frees every block of one of mimalloc's heaps
  internal,        // what it allocates is the allocator's own
};

struct EntryPoint {
  static constexpr uint8_t kNone = UINT8_MAX;

  const char* name;
  Operation operation;
  // Positions among the arguments. The block has `size` times `count` bytes.
  uint8_t block = kNone;
  uint8_t size = kNone;
  uint8_t count = kNone;
  /// It calls the new-handler when memory runs out, and may throw.
  bool is_new = false;
  /// For a free with further arguments: the allocator's function that does the same given only the block.
  const char* plain_free = nullptr;
};

/// The entry points of the C library, C++, jemalloc, tcmalloc and mimalloc. Each has at most six arguments, and all of
/// its arguments and its result are integers or pointers.
std::span<const EntryPoint> entry_points();

}  // namespace kymo::hooks
