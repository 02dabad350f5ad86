// Writes structures in Thrift's compact protocol, in which a Parquet file has its page headers and its footer.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::formats {

inline void append_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out += static_cast<char>(value | 0x80U);
  out += static_cast<char>(value);
}

/// Fields must be given in ascending order, no more than 15 apart.
class ThriftStruct {
 public:
  ThriftStruct& i32(int id, int64_t value) { return field(id, kI32).zigzag(value); }
  ThriftStruct& i64(int id, int64_t value) { return field(id, kI64).zigzag(value); }
  ThriftStruct& text(int id, std::string_view value) { return field(id, kBinary).binary(value); }
  ThriftStruct& child(int id, const ThriftStruct& value) {
    field(id, kStruct).bytes_ += value.bytes();
    return *this;
  }
  ThriftStruct& i32_list(int id, std::initializer_list<int64_t> values) {
    list(id, kI32, values.size());
    for (const int64_t value : values) zigzag(value);
    return *this;
  }
  ThriftStruct& text_list(int id, const std::vector<std::string>& values) {
    list(id, kBinary, values.size());
    for (const std::string& value : values) binary(value);
    return *this;
  }
  ThriftStruct& children(int id, const std::vector<ThriftStruct>& values) {
    list(id, kStruct, values.size());
    for (const ThriftStruct& value : values) bytes_ += value.bytes();
    return *this;
  }

  [[nodiscard]] std::string bytes() const { return bytes_ + '\0'; }

 private:
  enum Type : uint8_t { kI32 = 5, kI64 = 6, kBinary = 8, kList = 9, kStruct = 12 };

  ThriftStruct& field(int id, Type type) {
    bytes_ += static_cast<char>((id - std::exchange(last_id_, id)) * 16 + type);
    return *this;
  }
  void list(int id, Type type, size_t size) {
    constexpr size_t kLong = 15;
    field(id, kList).bytes_ += static_cast<char>(std::min(size, kLong) * 16 + type);
    if (size >= kLong) append_varint(bytes_, size);
  }
  ThriftStruct& zigzag(int64_t value) {
    append_varint(bytes_, static_cast<uint64_t>(value) << 1U ^ static_cast<uint64_t>(value >> 63));
    return *this;
  }
  ThriftStruct& binary(std::string_view value) {
    append_varint(bytes_, value.size());
    bytes_ += value;
    return *this;
  }

  std::string bytes_;
  int last_id_ = 0;
};

}  // namespace kymo::formats
