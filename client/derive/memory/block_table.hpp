#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::derive {

/// A hash table of a memory pool's live allocations, by address. A program has millions, and a standard map would take
/// twice the time and memory.
class BlockTable {
 public:
  struct Block {
    uint64_t address = 0;  // 0 in a free slot
    int64_t bytes = 0;
    uint32_t count = 0;
    uint32_t track = 0;
    uint32_t path = 0;
    uint32_t unused = 0;  // blocks are written to a file, so they have no padding
  };

  /// Returns null if no block has the address. The pointer is valid until the table changes.
  Block* find(uint64_t address) {
    Block& slot = slots_[slot_index_of(address)];
    return slot.address != 0 ? &slot : nullptr;
  }

  void prefetch(uint64_t address) const {
    const size_t home = home_of(address);
    for (const size_t index : {home, home + 2}) __builtin_prefetch(&slots_[index & mask()]);
  }

  void add(const Block& block) {
    if (4 * ++count_ > 3 * slots_.size()) {
      std::vector<Block> old(2 * slots_.size());
      old.swap(slots_);
      for (const Block& each : old) {
        if (each.address != 0) slots_[slot_index_of(each.address)] = each;
      }
    }
    slots_[slot_index_of(block.address)] = block;
  }

  void remove(const Block* block) {
    --count_;
    auto hole = static_cast<size_t>(block - slots_.data());
    // Backward-shift deletion: entries whose probes passed over the hole move back.
    for (size_t next = (hole + 1) & mask(); slots_[next].address != 0; next = (next + 1) & mask()) {
      if (((next - home_of(slots_[next].address)) & mask()) < ((next - hole) & mask())) continue;
      slots_[hole] = slots_[next];
      hole = next;
    }
    slots_[hole] = {};
  }

  [[nodiscard]] size_t size() const { return count_; }

  /// Empties the table, and returns its blocks sorted by address.
  std::vector<Block> take_all() {
    std::vector<Block> blocks = std::exchange(*this, {}).slots_;
    std::erase_if(blocks, [](const Block& block) { return block.address == 0; });
    std::ranges::sort(blocks, {}, &Block::address);
    return blocks;
  }

 private:
  [[nodiscard]] size_t mask() const { return slots_.size() - 1; }
  [[nodiscard]] size_t home_of(uint64_t address) const {
    const uint64_t mixed = address * 0x9E3779B97F4A7C15ULL;
    return (mixed ^ mixed >> 32U) * 0xD6E8FEB86659FD93ULL >> 32U & mask();
  }
  [[nodiscard]] size_t slot_index_of(uint64_t address) const {
    size_t index = home_of(address);
    while (slots_[index].address != 0 && slots_[index].address != address) index = (index + 1) & mask();
    return index;
  }

  std::vector<Block> slots_ = std::vector<Block>(16);
  size_t count_ = 0;
};

}  // namespace kymo::derive
