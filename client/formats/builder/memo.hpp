#pragma once

#include <string>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/bytes.hpp"

namespace kymo::formats {

/// A direct-mapped cache from pairs of texts to numbers. Each imported event needs two look-ups, and with a map those
/// would take a third of the time of reading it.
class Memo {
 public:
  template <typename Find>
  uint32_t operator()(std::string_view first, std::string_view second, Find find) {
    constexpr size_t kLongest = 256;
    if (first.size() + second.size() > kLongest) return find();
    Entry& entry = entries_[(mix(first) * kGoldenRatio + mix(second)) * kGoldenRatio >> (64 - kBits)];
    if (entry.value == kNone || entry.first != first || entry.second != second) {
      entry.first = first;
      entry.second = second;
      entry.value = find();
    }
    return entry.value;
  }

 private:
  static constexpr unsigned kBits = 12;
  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  struct Entry {
    std::string first;
    std::string second;
    uint32_t value = kNone;
  };

  static uint64_t mix(std::string_view text) {
    uint64_t sum = text.size();
    const Bytes bytes = as_bytes(text);
    if (bytes.size() < sizeof sum) {
      for (const uint8_t byte : bytes) sum = sum << 8U | byte;
      return sum;
    }
    sum += load<uint64_t>(bytes.data()) * kGoldenRatio + load<uint64_t>(&bytes[bytes.size() - sizeof sum]);
    return sum ^ sum >> 29U;
  }

  std::vector<Entry> entries_{size_t{1} << kBits};
};

}  // namespace kymo::formats
