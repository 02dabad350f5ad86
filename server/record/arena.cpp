// The arena's parts have fixed offsets, but only the used start of each is mapped. The gaps are not even reserved,
// since a reservation counts against RLIMIT_AS and makes mlockall fail. They stay free because the arena lies terabytes
// away from where the kernel puts other mappings, and a part grows into its gap in place, which needs no descriptor and
// never replaces anything.
#include "server/record/arena.hpp"

#include <algorithm>
#include <cerrno>

#include "server/platform/memory.hpp"

namespace kymo::server {
namespace {

constexpr std::array kPartOffsets{size_t{0},
                                  offsetof(Arena, own_pages),
                                  offsetof(Arena, sites),
                                  offsetof(Arena, observation_queue),
                                  offsetof(Arena, pool),
                                  sizeof(Arena)};

/// The smallest history that KYMO_HISTORY_MB allows. It is mapped at once, so that encoding can always go on.
constexpr size_t kLeastHistoryBytes = size_t{1} << 20U;

size_t round_down(size_t size, size_t unit = system_page_bytes()) {
  return size / unit * unit;
}

size_t round_up(size_t size, size_t unit = system_page_bytes()) {
  return round_down(size + unit - 1, unit);
}

/// A part's pages, as offsets. A page that two parts share belongs to the later one, whose first page is always there.
struct Extent {
  size_t start;
  size_t mapped_end;
  size_t end;
};

/// The extents are kept in a private page just below the arena.
using Extents = std::array<Extent, kPartOffsets.size()>;

Extents& extents_of(uint8_t* base) {
  return *reinterpret_cast<Extents*>(base - system_page_bytes());
}

Extents plan_extents(size_t size) {
  Extents extents{};
  for (size_t part = 0; part < extents.size(); ++part) {
    const size_t start = round_down(kPartOffsets[part]);
    extents[part] = {start, start, part + 1 < extents.size() ? round_down(kPartOffsets[part + 1]) : round_up(size)};
  }
  return extents;
}

void unmap(uint8_t* base) {
  for (const Extent& extent : extents_of(base)) {
    if (extent.mapped_end != extent.start) unmap_memory(base + extent.start, extent.mapped_end - extent.start);
  }
  unmap_memory(&extents_of(base), system_page_bytes());
}

/// Maps the first page of each part.
bool map_first_pages(uint8_t* base, size_t size, int descriptor) {
  const size_t page = system_page_bytes();
  if (!map_at(base - page, page, -1, 0)) return false;
  for (Extent& extent : extents_of(base) = plan_extents(size)) {
    if (!map_at(base + extent.start, page, descriptor, extent.start)) {
      unmap(base);
      return false;
    }
    extent.mapped_end += page;
  }
  return true;
}

/// Maps the arena far below the process's other mappings, or returns null. Sanitizers and small address spaces allow
/// only the shorter distances.
uint8_t* map_far_from_others(size_t size, int descriptor) {
  // A forked child still has the first pages of its ancestors' arenas.
  constexpr size_t kAttemptsAtEachDistance = 16;
  void* const newest = map_memory(1);
  if (newest == nullptr) return nullptr;
  unmap_memory(newest, 1);
  const auto others = reinterpret_cast<uintptr_t>(newest);
  const size_t stride = round_up(size + system_page_bytes(), size_t{1} << 28U);
  for (const unsigned distance_bits : {44, 40, 36, 33}) {
    const uint64_t distance = uint64_t{1} << distance_bits;
    if (distance + (kAttemptsAtEachDistance + 2) * stride >= others) continue;
    for (size_t attempt = 1; attempt <= kAttemptsAtEachDistance; ++attempt) {
      auto* base = reinterpret_cast<uint8_t*>(round_down(others - distance, stride) - attempt * stride);
      if (map_first_pages(base, size, descriptor)) return base;
    }
  }
  return nullptr;
}

/// Maps all of the arena at once, for an emulator that takes no hint about addresses, or cannot grow a mapping.
uint8_t* map_whole(size_t size, int descriptor) {
  const size_t page = system_page_bytes();
  auto* memory = static_cast<uint8_t*>(map_memory(page + size));
  if (memory == nullptr) return nullptr;
  uint8_t* const base = memory + page;
  for (Extent& extent : extents_of(base) = plan_extents(size)) extent.mapped_end = extent.end;
  if (descriptor < 0 || map_at(base, size, descriptor, 0, IfMapped::replace)) return base;
  unmap(base);
  return nullptr;
}

bool grow(uint8_t* base, Extent& extent, size_t new_end) {
  if (!extend_mapping(base + extent.mapped_end, new_end - extent.mapped_end)) return false;
  extent.mapped_end = new_end;
  return true;
}

}  // namespace

Arena* Arena::create(size_t history_bytes, int* shared) {
  const size_t size = sizeof(Arena) + history_bytes;
  const int descriptor = shared != nullptr ? * shared = create_shared_memory(size) : -1;
  // Zeroed pages are a valid, empty arena. Running a constructor would touch all of them.
  auto* arena = reinterpret_cast<Arena*>(map_far_from_others(size, descriptor));
  if (arena != nullptr &&
      !(arena->map_until(Part::lanes, &arena->lanes[1]) && arena->map_until(Part::observation_queue, &arena->pool) &&
        arena->map_until(Part::history, arena->history_bytes() + std::min(history_bytes, kLeastHistoryBytes))))
    std::exchange(arena, nullptr)->destroy();
  if (arena == nullptr) arena = reinterpret_cast<Arena*>(map_whole(size, descriptor));
  if (arena == nullptr) return nullptr;
  arena->layout = kLayout;
  arena->address = reinterpret_cast<uintptr_t>(arena);
  arena->history.capacity = history_bytes;
  return arena;
}

bool Arena::map_until(Part part, const void* end) {
  constexpr size_t kLeastStep = size_t{32} << 10U;
  constexpr size_t kGreatestStep = size_t{1} << 20U;
  Extent& extent = extents_of(base())[static_cast<size_t>(part)];
  const size_t wanted = std::min<size_t>(static_cast<const uint8_t*>(end) - base(), extent.end);
  if (wanted <= extent.mapped_end) return true;
  const size_t step = std::clamp((extent.mapped_end - extent.start) / 4, kLeastStep, kGreatestStep);
  const int error = errno;
  const bool has_grown =
      grow(base(), extent, std::min(round_up(std::max(wanted, extent.mapped_end + step)), extent.end));
  errno = error;
  return has_grown;
}

size_t Arena::mapped_history_bytes() {
  return extents_of(base()).back().mapped_end - sizeof(Arena);
}

void Arena::destroy() {
  unmap(base());
}

void Arena::disown() {
  for (const Extent& extent : extents_of(base())) {
    uint8_t* const start = base() + extent.start;
    // The end of the pool may be in the history's first page.
    const size_t kept = &extent != &extents_of(base()).back() ? extent.mapped_end - extent.start : system_page_bytes();
    unmap_memory(start, extent.mapped_end - extent.start);
    map_at(start, kept, -1, 0);
  }
}

}  // namespace kymo::server
