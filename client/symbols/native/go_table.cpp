#include "client/symbols/native/go_table.hpp"

#include <algorithm>

namespace kymo::symbols {
namespace {

// The 32-bit fields of a function.
constexpr size_t kGoName = 1;
constexpr size_t kGoFrameSizeRuns = 4;
constexpr size_t kGoFileRuns = 5;
constexpr size_t kGoLineRuns = 6;
constexpr size_t kGoUnit = 8;

Bytes bytes_from(Bytes bytes, uint64_t offset) {
  return bytes.subspan(std::min<uint64_t>(offset, bytes.size()));
}

/// All ones past the end, which is no valid offset.
template <typename T = uint32_t>
T word_at(Bytes words, uint64_t index) {
  return index < words.size() / sizeof(T) ? load<T>(&words[index * sizeof(T)]) : static_cast<T>(-1);
}

std::string string_at(Bytes strings, uint64_t offset) {
  const std::string_view text = as_text(bytes_from(strings, offset)).substr(0, kLongestSymbol);
  const size_t end = text.find('\0');
  return std::string(text.substr(0, end != std::string_view::npos ? end : 0));
}

}  // namespace

GoTable::GoTable(Bytes table, uint64_t text_start, uint64_t text_size) {
  constexpr uint32_t kGo118 = 0xfffffff0;
  constexpr uint32_t kGo120 = 0xfffffff1;
  constexpr size_t kHeaderBytes = 72;
  constexpr uint64_t kMostPadding = 64;
  const uint32_t magic = word_at(table, 0);
  if (table.size() < kHeaderBytes || (magic != kGo118 && magic != kGo120) || table[7] != sizeof(uint64_t)) return;
  const auto header = [&](size_t index) { return word_at<uint64_t>(table, index); };
  instruction_size_ = table[6];
  names_ = bytes_from(table, header(4));
  units_ = bytes_from(table, header(5));
  files_ = bytes_from(table, header(6));
  runs_ = bytes_from(table, header(7));
  // It starts with a pair for each function: its start, and the offset of its fields. Then comes the last one's end.
  functions_ = bytes_from(table, header(8));
  const uint64_t count = header(1);
  if (count >= functions_.size() / (2 * sizeof(uint32_t))) return;
  // Where the header leaves out the start of Go's code, that is known only if .text has no other code.
  const bool fills_text = text_size - word_at(functions_, 2 * count) < kMostPadding;
  if (header(3) == 0 && !fills_text) return;
  start_ = header(3) != 0 ? header(3) : text_start;
  count_ = count;
}

std::optional<uint32_t> GoTable::value_at(uint32_t runs, uint64_t distance) const {
  if (runs == 0) return std::nullopt;
  // Each run is a change of the value, and a number of instructions.
  ByteReader in(bytes_from(runs_, runs));
  uint32_t value = UINT32_MAX;
  for (uint64_t end = 0; end <= distance;) {
    const int64_t change = in.get_int();
    if (change == 0 && end != 0) return std::nullopt;
    value += static_cast<uint32_t>(change);
    end += uint64_t{in.get_uint32()} * instruction_size_;
    if (!in.ok()) return std::nullopt;
  }
  return value != UINT32_MAX ? std::optional(value) : std::nullopt;
}

std::string GoTable::file_at(Bytes function, uint64_t distance) const {
  const std::optional<uint32_t> file = value_at(word_at(function, kGoFileRuns), distance);
  return file ? string_at(files_, word_at(units_, uint64_t{word_at(function, kGoUnit)} + *file)) : "";
}

Bytes GoTable::function_at(uint64_t address) const {
  const uint64_t offset = address - start_;
  if (count_ == 0 || offset < word_at(functions_, 0) || offset >= word_at(functions_, 2 * count_)) return {};
  uint64_t index = 0;
  for (uint64_t end = count_; end - index > 1;) {
    const uint64_t middle = (index + end) / 2;
    (word_at(functions_, 2 * middle) <= offset ? index : end) = middle;
  }
  const Bytes function = bytes_from(functions_, word_at(functions_, 2 * index + 1));
  return word_at(function, 0) == word_at(functions_, 2 * index) ? function : Bytes();
}

std::optional<CodeFrame> GoTable::frame_at(uint64_t address) const {
  const Bytes function = function_at(address);
  const std::string name = string_at(names_, word_at(function, kGoName));
  if (name.empty()) return std::nullopt;
  const uint64_t distance = address - start_ - word_at(function, 0);
  const auto line_at = [&](uint64_t where) { return value_at(word_at(function, kGoLineRuns), where).value_or(0); };
  return CodeFrame{name, name, file_at(function, 0), line_at(0), file_at(function, distance), line_at(distance)};
}

bool GoTable::is_frameless_at(uint64_t address) const {
  const Bytes function = function_at(address);
  return value_at(word_at(function, kGoFrameSizeRuns), address - start_ - word_at(function, 0)) == 0U;
}

}  // namespace kymo::symbols
