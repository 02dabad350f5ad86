#include "client/symbols/runtimes/jvm/vm_structs.hpp"

#include <algorithm>

namespace kymo::symbols::jvm {

uint64_t Field::of(RemoteMemory& memory, uint64_t object) const {
  uint64_t value = 0;
  return memory.read(object + offset, {reinterpret_cast<uint8_t*>(&value), std::min(size, sizeof value)}) ? value : 0;
}

VmStructs::VmStructs(RemoteMemory& memory, const std::function<uint64_t(const std::string&)>& address_of) {
  constexpr size_t kMostEntries = 4096;
  constexpr size_t kLongestName = 128;
  const auto value_of = [&](const std::string& name) { return memory.word(address_of("gHotSpotVM" + name)); };
  const auto text_at = [&](uint64_t pointer) { return memory.text(memory.word(pointer), kLongestName); };
  const auto visit_entries = [&](const std::string& table, const auto& visit) {
    const uint64_t stride = value_of(table + "EntryArrayStride");
    const uint64_t type_name = value_of(table + "EntryTypeNameOffset");
    uint64_t entry = value_of(table + "s");
    for (size_t count = 0; count < kMostEntries && stride != 0 && memory.word(entry + type_name) != 0;
         ++count, entry += stride)
      visit(entry, text_at(entry + type_name));
  };

  sizes_ = {{"int16_t", 2}, {"uint16_t", 2}, {"int32_t", 4}, {"uint32_t", 4}};
  const uint64_t size = value_of("TypeEntrySizeOffset");
  visit_entries("Type", [&](uint64_t entry, const std::string& type) { sizes_[type] = memory.word(entry + size); });

  const uint64_t name = value_of("StructEntryFieldNameOffset");
  const uint64_t field_type = value_of("StructEntryTypeStringOffset");
  const uint64_t is_static = value_of("StructEntryIsStaticOffset");
  const uint64_t offset = value_of("StructEntryOffsetOffset");
  const uint64_t address = value_of("StructEntryAddressOffset");
  visit_entries("Struct", [&](uint64_t entry, const std::string& type) {
    std::string own_type = text_at(entry + field_type);
    if (own_type.starts_with("const ")) own_type.erase(0, 6);
    // The types that are not listed are pointers.
    const uint64_t bytes = size_of(own_type);
    fields_[type + "::" + text_at(entry + name)] = {
        memory.word(entry + (memory.get<int32_t>(entry + is_static) != 0 ? address : offset)),
        bytes != 0 ? bytes : sizeof(uint64_t)};
  });
}

Field VmStructs::field(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    if (const auto found = fields_.find(name); found != fields_.end()) return found->second;
  }
  return {};
}

uint64_t VmStructs::size_of(const std::string& type) const {
  const auto found = sizes_.find(type);
  return found != sizes_.end() ? found->second : 0;
}

uint8_t CompressedStream::byte() {
  if (bytes_.empty()) return 0;
  return std::exchange(bytes_, bytes_.subspan(1))[0];
}

uint32_t CompressedStream::number() {
  constexpr uint32_t kFirstOfMore = 192;
  constexpr uint32_t kMostBytes = 5;
  uint32_t sum = 0;
  for (uint32_t index = 0; index < kMostBytes; ++index) {
    const uint32_t next = byte();
    sum += (avoids_zero_ && next != 0 ? next - 1 : next) << (6 * index);
    if (next < kFirstOfMore) break;
  }
  return sum;
}

int32_t CompressedStream::signed_number() {
  const uint32_t coded = number();
  return static_cast<int32_t>((coded >> 1U) ^ (0 - (coded & 1U)));
}

}  // namespace kymo::symbols::jvm
