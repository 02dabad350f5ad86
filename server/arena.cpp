#include "server/arena.hpp"

#include <sys/mman.h>

#include "server/system.hpp"

namespace kymo::server {

Arena* Arena::create(size_t history_bytes) {
  // Zeroed pages are a valid, empty arena. Running a constructor would touch all of them.
  auto* arena = static_cast<Arena*>(map_memory(sizeof(Arena) + history_bytes));
  if (arena == nullptr) return nullptr;
  arena->address = reinterpret_cast<uintptr_t>(arena);
  arena->history.capacity = history_bytes;
  return arena;
}

void Arena::destroy() {
  munmap(this, sizeof(Arena) + history.capacity);
}

}  // namespace kymo::server
