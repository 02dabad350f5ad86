// Reads the memory of a process that keeps running, and so may change or unmap it at any moment.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/base/bytes.hpp"

namespace kymo::symbols {

/// Fetches whole pages, and keeps them until `refresh`, so that neighbouring fields cost one system call.
class RemoteMemory {
 public:
  static constexpr size_t kPageBytes = 4096;
  /// Fills the bytes from the address, or returns false.
  using Fetch = std::function<bool(uint64_t address, MutableBytes page)>;

  explicit RemoteMemory(Fetch fetch) : fetch_(std::move(fetch)) {}

  /// Later reads see the memory as it is then.
  void refresh();
  /// Fills all of `room`, or returns false.
  bool read(uint64_t address, MutableBytes room);
  /// Empty if any of it cannot be read.
  std::vector<uint8_t> bytes(uint64_t address, size_t size);
  /// Text that ends with a zero byte, or its first `most` bytes.
  std::string text(uint64_t address, size_t most);

  /// 0 if it cannot be read, like a null pointer.
  template <typename Number>
  Number get(uint64_t address) {
    Number number{};
    return read(address, {reinterpret_cast<uint8_t*>(&number), sizeof number}) ? number : Number{};
  }
  uint64_t word(uint64_t address) { return get<uint64_t>(address); }

 private:
  using Page = std::array<uint8_t, kPageBytes>;

  const Page* page_at(uint64_t start);

  Fetch fetch_;
  std::vector<Page> pages_;
  size_t used_ = 0;
  std::unordered_map<uint64_t, std::optional<size_t>> indices_;  // into `pages_`, by address
};

}  // namespace kymo::symbols
