// TrackedBlocks has one bit for each address where a heap block can start: whether the block's allocation has been
// recorded. Only then is its free recorded. That leaves out blocks that were not sampled, that came before the
// library's start, or that a forked child has inherited.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "common/base/plain.hpp"
#include "server/platform/linux/unwinding/loaded_module.hpp"
#include "server/preload/tracing/tracing.hpp"

namespace kymo::hooks {

class TrackedBlocks {
 public:
  /// Sets the block's bit. Returns false when there is no memory for the bitmap.
  bool set(const void* block) {
    Word* word = word_of(block);
    if (word == nullptr && add_region(block)) word = word_of(block);
    if (word != nullptr) word->fetch_or(bit_of(block), std::memory_order_relaxed);
    return word != nullptr;
  }

  [[nodiscard]] bool has(const void* block) const {
    const Word* word = word_of(block);
    return word != nullptr && (word->load(std::memory_order_relaxed) & bit_of(block)) != 0;
  }

  /// The block must have been set before.
  void clear(const void* block) { word_of(block)->fetch_and(~bit_of(block), std::memory_order_relaxed); }

  /// Calls `visit` for each block that is set and starts in the range.
  void visit(AddressRange range, Callback<void*> visit) const;

 private:
  using Word = std::atomic<uint64_t>;

  static constexpr unsigned kBlockBits = 3;
  static constexpr unsigned kWordBits = kBlockBits + 6;
  // The bits are mapped a region at a time, and found through two levels of tables. So the address space that they take
  // follows the heap's: 1 MiB for each 64 MiB.
  static constexpr unsigned kRegionBits = 26;
  static constexpr unsigned kTableBits = 11;
  static constexpr size_t kWordsInRegion = size_t{1} << (kRegionBits - kWordBits);
  static constexpr size_t kTableSize = size_t{1} << kTableBits;

  template <typename Entry>
  using Table = std::array<std::atomic<Entry*>, kTableSize>;

  static uintptr_t part_of(const void* block, unsigned bits) { return reinterpret_cast<uintptr_t>(block) >> bits; }
  static uint64_t bit_of(const void* block) { return uint64_t{1} << part_of(block, kBlockBits) % 64; }
  static size_t region_of(const void* block) { return part_of(block, kRegionBits) % kTableSize; }
  /// The bits above 48 are a tag, where there are any.
  static size_t table_of(const void* block) { return part_of(block, kRegionBits + kTableBits) % kTableSize; }

  [[nodiscard]] Word* word_of(const void* block) const {
    const Table<Word>* regions = tables_[table_of(block)].load(std::memory_order_acquire);
    Word* words = regions != nullptr ? (*regions)[region_of(block)].load(std::memory_order_acquire) : nullptr;
    return words != nullptr ? words + part_of(block, kWordBits) % kWordsInRegion : nullptr;
  }
  bool add_region(const void* block);

  Table<Table<Word>> tables_{};
};

}  // namespace kymo::hooks
