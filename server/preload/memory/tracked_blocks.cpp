#include "server/preload/memory/tracked_blocks.hpp"

#include <bit>
#include <cerrno>

namespace kymo::hooks {
namespace {

/// Makes `slot` point to `count` zeroed elements, unless another thread has. Returns null when there is no memory.
template <typename T>
T* map_once(std::atomic<T*>& slot, size_t count, int advice) {
  if (T* known = slot) return known;
  const int error = errno;
  if (auto* mapped = static_cast<T*>(map_memory(count * sizeof(T)))) {
    madvise(mapped, count * sizeof(T), advice);
    if (T* none = nullptr; !slot.compare_exchange_strong(none, mapped)) munmap(mapped, count * sizeof(T));
  }
  errno = error;
  return slot;
}

}  // namespace

void TrackedBlocks::visit(AddressRange range, Callback<void*> visit) const {
  constexpr uintptr_t kBytesPerWord = uintptr_t{1} << kWordBits;
  for (uintptr_t start = range.start / kBytesPerWord * kBytesPerWord; start < range.end; start += kBytesPerWord) {
    const Word* word = word_of(reinterpret_cast<void*>(start));
    for (uint64_t bits = word != nullptr ? word->load(std::memory_order_relaxed) : 0; bits != 0; bits &= bits - 1) {
      const uintptr_t block = start + (static_cast<uintptr_t>(std::countr_zero(bits)) << kBlockBits);
      if (range.contains(block)) visit(reinterpret_cast<void*>(block));
    }
  }
}

bool TrackedBlocks::add_region(const void* block) {
  Table<Word>* regions = map_once(tables_[table_of(block)], 1, MADV_NORMAL);
  return regions != nullptr && map_once((*regions)[region_of(block)], kWordsInRegion, MADV_WIPEONFORK) != nullptr;
}

}  // namespace kymo::hooks
