// One bit for each place where a block can start: whether its allocation has been recorded. Only then is its free,
// which leaves out what was not sampled, what came before the library's start, and what a forked child has inherited.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace kymo::hooks {

class Marks {
 public:
  /// Returns false when there is no memory for it.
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

  /// Of one that it has.
  void clear(const void* block) { word_of(block)->fetch_and(~bit_of(block), std::memory_order_relaxed); }

 private:
  using Word = std::atomic<uint64_t>;

  static constexpr unsigned kBlockBits = 3;
  static constexpr unsigned kWordBits = kBlockBits + 6;
  static constexpr unsigned kRegionBits = 30;
  static constexpr size_t kWordsInRegion = size_t{1} << (kRegionBits - kWordBits);
  static constexpr size_t kRegions = size_t{1} << (48 - kRegionBits);

  static uintptr_t part_of(const void* block, unsigned bits) { return reinterpret_cast<uintptr_t>(block) >> bits; }
  static uint64_t bit_of(const void* block) { return uint64_t{1} << part_of(block, kBlockBits) % 64; }
  /// The bits above 48 are a tag, where there are any.
  static size_t region_of(const void* block) { return part_of(block, kRegionBits) % kRegions; }

  [[nodiscard]] Word* word_of(const void* block) const {
    Word* words = regions_[region_of(block)].load(std::memory_order_acquire);
    return words != nullptr ? words + part_of(block, kWordBits) % kWordsInRegion : nullptr;
  }
  bool add_region(const void* block);

  std::array<std::atomic<Word*>, kRegions> regions_{};
};

}  // namespace kymo::hooks
