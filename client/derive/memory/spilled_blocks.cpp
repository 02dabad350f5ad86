#include "client/derive/memory/spilled_blocks.hpp"

#include <algorithm>

namespace kymo::derive {
namespace {

using LiveBlock = BlockTable::Block;

constexpr size_t kBlocksInPage = 32;

}  // namespace

Status SpilledBlocks::add(std::span<const LiveBlock> blocks) {
  if (blocks.empty()) return {};
  if (!file_.is_open()) {
    Result<File> file = File::create_spool();
    if (!file.ok()) return file.error();
    file_ = std::move(*file);
  }
  if (runs_.empty()) size_ = 0;
  const Bytes bytes(reinterpret_cast<const uint8_t*>(blocks.data()), blocks.size_bytes());
  if (Status status = file_.write_at(size_, bytes); !status.ok()) return status;
  Run& run = runs_.emplace_back();
  run.offset = std::exchange(size_, size_ + bytes.size());
  for (size_t first = 0; first < blocks.size(); first += kBlocksInPage)
    run.page_starts.push_back(blocks[first].address);
  run.last_address = blocks.back().address;
  run.is_taken.resize(run.left = blocks.size());
  return {};
}

void SpilledBlocks::read_page(Run& run, size_t number) const {
  if (std::exchange(run.page_number, number) == number) return;
  const size_t first = number * kBlocksInPage;
  run.page.resize(std::min(kBlocksInPage, run.is_taken.size() - first));
  const MutableBytes bytes(reinterpret_cast<uint8_t*>(run.page.data()), run.page.size() * sizeof(LiveBlock));
  if (!file_.read_at(run.offset + first * sizeof(LiveBlock), bytes)) run.page.clear();
}

void SpilledBlocks::drain(const std::function<void(const LiveBlock&)>& visit) {
  for (Run& run : runs_) {
    for (size_t number = 0; number < run.page_starts.size(); ++number) {
      read_page(run, number);
      for (size_t index = 0; index < run.page.size(); ++index) {
        if (!run.is_taken[number * kBlocksInPage + index]) visit(run.page[index]);
      }
    }
  }
  runs_.clear();
}

std::optional<LiveBlock> SpilledBlocks::take(Run& run, uint64_t address) const {
  if (address < run.page_starts.front() || address > run.last_address) return std::nullopt;
  const auto number =
      static_cast<size_t>(std::ranges::upper_bound(run.page_starts, address) - run.page_starts.begin() - 1);
  const size_t first = number * kBlocksInPage;
  read_page(run, number);
  const auto found = std::ranges::find(run.page, address, &LiveBlock::address);
  const size_t index = first + static_cast<size_t>(found - run.page.begin());
  if (found == run.page.end() || run.is_taken[index]) return std::nullopt;
  run.is_taken[index] = true;
  --run.left;
  return *found;
}

std::optional<LiveBlock> SpilledBlocks::take(uint64_t address) {
  for (size_t index = runs_.size(); index-- != 0;) {
    const std::optional<LiveBlock> block = take(runs_[index], address);
    if (!block) continue;
    if (runs_[index].left == 0) runs_.erase(runs_.begin() + static_cast<ptrdiff_t>(index));
    return block;
  }
  return std::nullopt;
}

}  // namespace kymo::derive
