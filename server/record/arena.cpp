// The arena's parts have fixed offsets, but only the used start of each is mapped. The gaps are not even reserved,
// since a reservation counts against RLIMIT_AS and makes mlockall fail. They stay free because the arena lies terabytes
// away from where the kernel puts other mappings, and a part grows into its gap with mremap, which needs no descriptor
// and never replaces anything.
#include "server/record/arena.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "server/platform/descriptors.hpp"
#include "server/platform/system.hpp"

namespace kymo::server {
namespace {

constexpr std::array kPartOffsets{size_t{0},
                                  offsetof(Arena, own_pages),
                                  offsetof(Arena, sites),
                                  offsetof(Arena, last_values),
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

/// Creates the memfd for an arena that a launcher can read. Returns -1 where that is not possible.
int create_memfd(size_t size) {
  // Once a program has threads, the kernel takes some 15 ms to give it a larger descriptor table.
  constexpr int kSmallTable = 64;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  // Passing the limit would raise SIGXFSZ.
  if (limit.rlim_cur < size || !may_use(Feature::shared_mapping)) return -1;
  int descriptor = move_high(memfd_create("kymo", MFD_CLOEXEC | MFD_ALLOW_SEALING), kSmallTable);
  if (descriptor >= 0 && (ftruncate(descriptor, static_cast<off_t>(size)) != 0 ||
                          fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0))
    close_descriptor(descriptor);
  return descriptor;
}

/// Maps exactly there, or not at all. The memory is private if `descriptor` is -1.
bool map_at(uint8_t* address, size_t size, int descriptor, size_t offset, int more_flags = 0) {
  const int flags = descriptor >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* memory = mmap(address, size, PROT_READ | PROT_WRITE, flags | more_flags, descriptor,
                      descriptor >= 0 ? static_cast<off_t>(offset) : 0);
  if (memory != address) {
    if (memory != MAP_FAILED) munmap(memory, size);
    return false;
  }
  unlock_new_pages(memory, size);
  mark_as_kymos(memory, size);
  madvise(memory, size, MADV_NOHUGEPAGE);
  return true;
}

void unmap(uint8_t* base) {
  for (const Extent& extent : extents_of(base)) {
    if (extent.mapped_end != extent.start) munmap(base + extent.start, extent.mapped_end - extent.start);
  }
  munmap(&extents_of(base), system_page_bytes());
}

/// Maps the first page of each part.
bool place_at(uint8_t* base, size_t size, int descriptor) {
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
uint8_t* place_far_from_others(size_t size, int descriptor) {
  // A forked child still has the first pages of its ancestors' arenas.
  constexpr size_t kPlacesAtEachDistance = 16;
  void* const newest = map_memory(1);
  if (newest == nullptr) return nullptr;
  munmap(newest, 1);
  const auto others = reinterpret_cast<uintptr_t>(newest);
  const size_t stride = round_up(size + system_page_bytes(), size_t{1} << 28U);
  for (const unsigned distance_bits : {44, 40, 36, 33}) {
    const uint64_t distance = uint64_t{1} << distance_bits;
    if (distance + (kPlacesAtEachDistance + 2) * stride >= others) continue;
    for (size_t place = 1; place <= kPlacesAtEachDistance; ++place) {
      auto* base = reinterpret_cast<uint8_t*>(round_down(others - distance, stride) - place * stride);
      if (place_at(base, size, descriptor)) return base;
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
  if (descriptor < 0 || map_at(base, size, descriptor, 0, MAP_FIXED)) return base;
  unmap(base);
  return nullptr;
}

bool grow(uint8_t* base, Extent& extent, size_t new_end) {
  const size_t page = system_page_bytes();
  uint8_t* const old_end = base + extent.mapped_end;
  const size_t more = new_end - extent.mapped_end;
  const auto try_growing = [&] { return mremap(old_end - page, page, page + more, 0) != MAP_FAILED; };
  // What is added to a locked page is locked too, and may not fit the allowance.
  if (!try_growing() && (errno != EAGAIN || munlock(old_end - page, page) != 0 || !try_growing())) return false;
  unlock_new_pages(old_end, more);
  extent.mapped_end = new_end;
  return true;
}

}  // namespace

Arena* Arena::create(size_t history_bytes, int* shared) {
  const size_t size = sizeof(Arena) + history_bytes;
  const int descriptor = shared != nullptr ? * shared = create_memfd(size) : -1;
  // Zeroed pages are a valid, empty arena. Running a constructor would touch all of them.
  auto* arena = reinterpret_cast<Arena*>(place_far_from_others(size, descriptor));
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
    munmap(start, extent.mapped_end - extent.start);
    map_at(start, kept, -1, 0);
  }
}

}  // namespace kymo::server
