// A small open-addressing hash map for the hot loops of indexing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kymo::capture {

/// Maps two numbers to a third that is not 0. It is looked up for every zone that is indexed, where a standard map
/// would cost more than all the rest of the work.
class PairMap {
 public:
  /// Finds or adds the pair. A new pair's value is 0, and the caller must set it before the next call.
  uint32_t& operator()(uint32_t first, uint32_t second) {
    Slot* slot = &slots_[slot_index_of(first, second)];
    if (slot->value != 0) [[likely]] {
      return slot->value;
    }
    if (2 * ++count_ > slots_.size()) {
      std::vector<Slot> old(2 * slots_.size());
      old.swap(slots_);
      for (const Slot& each : old) {
        if (each.value != 0) slots_[slot_index_of(each.first, each.second)] = each;
      }
      slot = &slots_[slot_index_of(first, second)];
    }
    *slot = {first, second, 0};
    return slot->value;
  }

  /// Returns 0 if the pair is missing.
  [[nodiscard]] uint32_t find(uint32_t first, uint32_t second) const {
    return slots_[slot_index_of(first, second)].value;
  }

 private:
  struct Slot {
    uint32_t first = 0;
    uint32_t second = 0;
    uint32_t value = 0;
  };

  [[nodiscard]] size_t slot_index_of(uint32_t first, uint32_t second) const {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const size_t mask = slots_.size() - 1;
    size_t index = (uint64_t{first} << 22U ^ second) * kGoldenRatio >> 36U & mask;
    while (slots_[index].value != 0 && (slots_[index].first != first || slots_[index].second != second))
      index = (index + 1) & mask;
    return index;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(32);
  size_t count_ = 0;
};

}  // namespace kymo::capture
