#include "client/symbols/runtimes/python/line_table.hpp"

#include <algorithm>

namespace kymo::symbols::python {
namespace {

/// Pairs of bytes: the length of a range of instructions, and the change of line.
int64_t change_in_pairs(Bytes table, uint64_t offset) {
  constexpr int8_t kNoLine = -128;
  int64_t change = 0;
  for (uint64_t end = 0; table.size() >= 2 && end <= offset; table = table.subspan(2)) {
    end += table[0];
    if (const auto step = static_cast<int8_t>(table[1]); step != kNoLine) change += step;
  }
  return change;
}

/// Six bits in each byte, lowest first, with 0x40 where more follow. The lowest bit is the sign.
int64_t signed_number(Bytes bytes) {
  constexpr size_t kMostBytes = 6;
  uint64_t number = 0;
  for (size_t index = 0; index < std::min(bytes.size(), kMostBytes); ++index) {
    number |= uint64_t{bytes[index] & 0x3fU} << (6 * index);
    if ((bytes[index] & 0x40U) == 0) break;
  }
  const auto size = static_cast<int64_t>(number >> 1U);
  return (number & 1U) != 0 ? -size : size;
}

/// Only the first byte of an entry has the top bit. It has the entry's form, and the number of instructions.
int64_t change_in_entries(Bytes table, uint64_t offset) {
  constexpr unsigned kSameLine = 10;
  constexpr unsigned kWithoutColumns = 13;
  constexpr unsigned kLongForm = 14;
  int64_t change = 0;
  uint64_t end = 0;
  for (size_t index = 0; index < table.size() && end <= offset; ++index) {
    if ((table[index] & 0x80U) == 0) continue;
    const unsigned form = (table[index] >> 3U) & 0xfU;
    end += uint64_t{2} * ((table[index] & 7U) + 1);
    if (form > kSameLine && form < kWithoutColumns) change += form - kSameLine;
    if (form == kWithoutColumns || form == kLongForm) change += signed_number(table.subspan(index + 1));
  }
  return change;
}

}  // namespace

uint32_t line_at(Bytes table, uint32_t minor, uint32_t first_line, uint64_t offset) {
  const int64_t change = minor == 10 ? change_in_pairs(table, offset) : change_in_entries(table, offset);
  return static_cast<uint32_t>(std::clamp<int64_t>(first_line + change, 1, INT32_MAX));
}

}  // namespace kymo::symbols::python
