// Keeps the live allocations that no longer fit in memory in a temporary file, so that each free still finds its size.
#pragma once

#include <functional>
#include <optional>

#include "client/capture/storage/file.hpp"
#include "client/derive/memory/block_table.hpp"

namespace kymo::derive {

class SpilledBlocks {
 public:
  /// The blocks must be sorted by address. On failure they are dropped.
  Status add(std::span<const BlockTable::Block> blocks);
  /// Removes and returns the block with this address.
  std::optional<BlockTable::Block> take(uint64_t address);
  /// Removes all blocks, and gives each to `visit`.
  void drain(const std::function<void(const BlockTable::Block&)>& visit);

  [[nodiscard]] bool empty() const { return runs_.empty(); }

 private:
  /// The blocks of one call of `add`.
  struct Run {
    uint64_t offset = 0;
    std::vector<uint64_t> page_starts;  // the first address in each page
    uint64_t last_address = 0;
    std::vector<bool> is_taken;  // by block
    size_t left = 0;
    // The page that was read last, since programs often free their blocks in order.
    size_t page_number = SIZE_MAX;
    std::vector<BlockTable::Block> page;
  };

  void read_page(Run& run, size_t number) const;
  std::optional<BlockTable::Block> take(Run& run, uint64_t address) const;

  File file_;
  uint64_t size_ = 0;
  std::vector<Run> runs_;
};

}  // namespace kymo::derive
