#include "client/symbols/runtimes/python/objects.hpp"

#include <utf8.h>

#include <algorithm>

namespace kymo::symbols::python {
namespace {

constexpr uint64_t kSizeField = 16;  // of any object of varying size
constexpr uint64_t kBytesData = 32;

}  // namespace

std::string Objects::text(uint64_t object) {
  constexpr uint64_t kLongest = 1000;
  constexpr uint64_t kIsText = uint64_t{1} << 28U;
  if ((flags_of(type_of(object)) & kIsText) == 0) return {};
  object += layout_.header;
  // A free-threaded build gives the first bit field a whole byte.
  const uint32_t state =
      memory_.get<uint32_t>(object + 32) >> (layout_.is_free_threaded && layout_.minor >= 14 ? 8U : 2U);
  const size_t width = state & 7U;
  const bool is_compact = (state & 8U) != 0;
  const bool is_ascii = (state & 16U) != 0;
  if (!is_compact || (width != 1 && width != 2 && width != 4)) return {};
  const uint64_t head = layout_.minor <= 11 ? (is_ascii ? 48 : 72) : (is_ascii ? 40 : 56);
  const std::vector<uint8_t> units =
      memory_.bytes(object + head, std::min(memory_.word(object + kSizeField), kLongest) * width);
  std::string result;
  for (size_t offset = 0; offset < units.size(); offset += width) {
    const uint32_t point = width == 1   ? units[offset]
                           : width == 2 ? load<uint16_t>(&units[offset])
                                        : load<uint32_t>(&units[offset]);
    // A path's bytes that are not UTF-8 are kept as these surrogates.
    if (point >= 0xdc80 && point <= 0xdcff) {
      result += static_cast<char>(point);
    } else if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff)) {
      return {};
    } else {
      utf8::unchecked::append(point, std::back_inserter(result));
    }
  }
  return result;
}

/// Searches a dictionary's keys. `values` is the array of a dictionary that shares its keys, or else 0.
uint64_t Objects::look_up(uint64_t keys, uint64_t values, std::string_view name) {
  constexpr uint64_t kMostEntries = 256;
  uint64_t entries = 0;
  uint64_t count = 0;
  bool has_hashes = true;
  if (layout_.minor == 10) {
    const uint64_t slots = memory_.word(keys + 8);
    entries = keys + 40 + slots * (slots <= 0xff ? 1 : 2);
    count = memory_.word(keys + 32);
  } else {
    entries = keys + 32 + (uint64_t{1} << (memory_.get<uint8_t>(keys + 9) & 31U));
    count = memory_.word(keys + 24);
    has_hashes = memory_.get<uint8_t>(keys + 10) == 0;
  }
  for (uint64_t index = 0; index < std::min(count, kMostEntries); ++index) {
    const uint64_t key = has_hashes ? entries + 24 * index + 8 : entries + 16 * index;
    if (text(memory_.word(key)) == name) return memory_.word(values != 0 ? values + 8 * index : key + 8);
  }
  return 0;
}

uint64_t Objects::attribute(uint64_t object, std::string_view name) {
  constexpr uint64_t kInlineValues = 4;
  constexpr uint64_t kManagedDictionary = 16;
  const uint64_t type = type_of(object);
  const uint64_t flags = flags_of(type);
  const uint64_t values_head = layout_.minor >= 13 ? 8 : 0;
  uint64_t dictionary = 0;
  uint64_t values = 0;
  if (layout_.minor == 10 || (flags & kManagedDictionary) == 0) {
    dictionary = memory_.word(object + memory_.word(type + layout_.header + 288));
  } else {
    dictionary = memory_.word(object - (layout_.is_free_threaded ? 8 : 24));
    if (layout_.minor == 11) values = memory_.word(object - 32);
    if (layout_.minor == 12 && (dictionary & 1U) != 0) values = std::exchange(dictionary, 0) + 1;
    if (layout_.minor >= 13 && (flags & kInlineValues) != 0) values = object + memory_.word(type + layout_.header + 32);
  }
  if (dictionary != 0) values = memory_.word(dictionary + layout_.header + 40);
  if (dictionary == 0 && values == 0) return 0;
  const uint64_t keys = memory_.word(dictionary != 0 ? dictionary + layout_.header + 32 : type + layout_.shared_keys);
  return look_up(keys, values != 0 ? values + values_head : 0, name);
}

/// All zero unless there is a code object.
Code::Identity Objects::identity_of(uint64_t address) {
  if (type_of(address) != code_type_) return {};
  return {memory_.word(address + layout_.name), memory_.word(address + layout_.file),
          memory_.word(address + layout_.line_table), memory_.get<uint32_t>(address + layout_.first_line)};
}

std::shared_ptr<const Code> Objects::read_code(uint64_t address, const Code::Identity& identity) {
  constexpr uint64_t kMostBytecode = uint64_t{16} << 20U;
  const auto [name, file, lines, first_line] = identity;
  auto code =
      std::make_shared<Code>(Code{address, identity, text(name), text(file), static_cast<uint32_t>(first_line)});
  code->line_table =
      memory_.bytes(lines + layout_.header + kBytesData, memory_.word(lines + layout_.header + kSizeField));
  if (layout_.minor == 10) {
    const uint64_t bytes = memory_.word(address + layout_.bytecode);
    code->bytecode = bytes + kBytesData;
    code->bytecode_size = memory_.word(bytes + kSizeField);
  } else {
    // The sizes of the value stack and of the variables lie on either side of the first line.
    code->frame_bytes = layout_.locals + uint64_t{8} * (memory_.get<uint32_t>(address + layout_.first_line - 4) +
                                                        memory_.get<uint32_t>(address + layout_.first_line + 4));
    code->bytecode = address + layout_.bytecode;
    code->bytecode_size = 2 * memory_.word(address + layout_.header + kSizeField);
  }
  // If the object was freed meanwhile, the texts may be those of other objects.
  memory_.refresh();
  const bool is_sound = !code->name.empty() && code->bytecode_size <= kMostBytecode &&
                        identity_of(address) == identity && text(name) == code->name && text(file) == code->file;
  return is_sound ? code : nullptr;
}

std::shared_ptr<const Code> Objects::code(uint64_t address) {
  constexpr size_t kMostKept = 100'000;
  const Code::Identity identity = identity_of(address);
  if (identity[0] == 0) return nullptr;
  if (const auto known = codes_.find(address); known != codes_.end() && known->second->identity == identity)
    return known->second;
  std::shared_ptr<const Code> code = read_code(address, identity);
  if (code == nullptr) return nullptr;
  if (by_bytecode_.size() >= kMostKept || codes_.size() >= kMostKept) {
    codes_.clear();
    by_bytecode_.clear();
  }
  by_bytecode_.erase(by_bytecode_.lower_bound(code->bytecode),
                     by_bytecode_.lower_bound(std::max(code->bytecode, code->bytecode + code->bytecode_size)));
  return by_bytecode_[code->bytecode] = codes_[address] = code;
}

uint64_t Objects::offset_in(const Code& code, uint64_t instruction) {
  constexpr uint64_t kMostCopies = 1024;
  if (layout_.minor == 10)
    return static_cast<int32_t>(instruction) > 0 ? uint64_t{2} * static_cast<uint32_t>(instruction) : 0;
  if (instruction - code.bytecode < code.bytecode_size) return instruction - code.bytecode;
  if (!layout_.is_free_threaded || layout_.minor < 14) return 0;
  // Each thread specialises a copy of its own. The field before the instructions points to a list of those.
  const uint64_t copies = memory_.word(code.bytecode - 8);
  for (uint64_t index = std::min(memory_.word(copies), kMostCopies); index > 0; --index) {
    const uint64_t copy = memory_.word(copies + 8 * index);
    if (instruction - copy >= code.bytecode_size) continue;
    if (const auto known = codes_.find(code.address); known != codes_.end()) by_bytecode_[copy] = known->second;
    return instruction - copy;
  }
  return 0;
}

std::optional<Position> Objects::position_of(uint64_t instruction) {
  const auto after = by_bytecode_.upper_bound(instruction);
  if (after == by_bytecode_.begin()) return std::nullopt;
  const auto& [start, code] = *std::prev(after);
  if (instruction - start >= code->bytecode_size || identity_of(code->address) != code->identity) return std::nullopt;
  return Position{code, instruction - start};
}

void Objects::discover(uint64_t instruction) {
  constexpr uint64_t kFurthest = 8192;
  if (layout_.minor == 10 || instruction < kFurthest + layout_.bytecode || instruction % 2 != 0) return;
  const uint64_t nearest = (instruction - layout_.bytecode) / 8 * 8;
  for (uint64_t address = nearest; nearest - address < kFurthest; address -= 8) {
    if (type_of(address) != code_type_) continue;
    code(address);
    return;
  }
}

}  // namespace kymo::symbols::python
