#include "client/symbols/runtimes/remote_memory.hpp"

#include <algorithm>

namespace kymo::symbols {

void RemoteMemory::refresh() {
  used_ = 0;
  indices_.clear();
}

const RemoteMemory::Page* RemoteMemory::page_at(uint64_t start) {
  constexpr size_t kMostPages = 256;
  if (start == 0) return nullptr;
  auto known = indices_.find(start);
  if (known == indices_.end()) {
    if (indices_.size() == kMostPages) refresh();
    if (used_ == pages_.size()) pages_.emplace_back();
    known = indices_.emplace(start, fetch_(start, pages_[used_]) ? std::optional(used_++) : std::nullopt).first;
  }
  return known->second ? &pages_[*known->second] : nullptr;
}

bool RemoteMemory::read(uint64_t address, MutableBytes room) {
  while (!room.empty()) {
    const size_t offset = address % kPageBytes;
    const Page* page = page_at(address - offset);
    if (page == nullptr) return false;
    const size_t size = std::min(room.size(), kPageBytes - offset);
    std::copy_n(&(*page)[offset], size, room.begin());
    room = room.subspan(size);
    address += size;
  }
  return true;
}

std::vector<uint8_t> RemoteMemory::bytes(uint64_t address, size_t size) {
  constexpr size_t kMostBytes = size_t{1} << 20U;
  std::vector<uint8_t> result(size <= kMostBytes ? size : 0);
  if (!read(address, result)) result.clear();
  return result;
}

std::string RemoteMemory::text(uint64_t address, size_t most) {
  std::string result;
  for (char letter = 0; result.size() < most && (letter = get<char>(address++)) != 0;) result += letter;
  return result;
}

}  // namespace kymo::symbols
