// Goes through the fields of a protobuf message with protozero. Malformed bytes give false, and never an exception.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

struct ProtobufField {
  uint64_t id = 0;
  bool has_bytes = false;
  uint64_t number = 0;  // with bytes, their size
  std::string_view bytes;
};

/// A field's key, and then its length or its number.
constexpr size_t kLongestFieldStart = size_t{2} * protozero::max_varint_length;

/// The size of the whole field that begins with `start`, so that a large message can be read one field at a time.
inline std::optional<uint64_t> size_of_field(std::string_view start) try {
  const char* next = start.data();
  const char* end = next + start.size();
  if (static_cast<protozero::pbf_wire_type>(protozero::decode_varint(&next, end) & 7U) ==
      protozero::pbf_wire_type::length_delimited) {
    const uint64_t length = std::min<uint64_t>(protozero::decode_varint(&next, end), UINT32_MAX);
    return static_cast<uint64_t>(next - start.data()) + length;
  }
  protozero::pbf_reader reader(start.data(), start.size());
  reader.next();
  reader.skip();
  return start.size() - reader.length();
} catch (const protozero::exception&) {
  return std::nullopt;
}

/// Stops when `visit` returns false.
bool for_fields(std::string_view message, const auto& visit) try {
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
    ProtobufField field{reader.tag(), reader.wire_type() == protozero::pbf_wire_type::length_delimited};
    if (field.has_bytes) {
      const protozero::data_view view = reader.get_view();
      field.bytes = {view.data(), view.size()};
      field.number = view.size();
    } else if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      field.number = reader.get_uint64();
    } else {
      field.number =
          reader.wire_type() == protozero::pbf_wire_type::fixed64 ? reader.get_fixed64() : reader.get_fixed32();
    }
    if (!visit(field)) return false;
  }
  return true;
} catch (const protozero::exception&) {
  return false;
}

/// Visits the numbers of a repeated field, packed or not.
bool for_numbers(const ProtobufField& field, const auto& visit) try {
  if (!field.has_bytes) visit(field.number);
  const char* end = field.bytes.data() + field.bytes.size();
  for (const char* next = field.bytes.data(); next != end;) visit(protozero::decode_varint(&next, end));
  return true;
} catch (const protozero::exception&) {
  return false;
}

/// A message's plain numbers, by field.
using FieldNumbers = std::array<uint64_t, 6>;

inline bool read_numbers(std::string_view message, FieldNumbers& numbers) {
  return for_fields(message, [&](const ProtobufField& field) {
    if (field.id < numbers.size() && !field.has_bytes) numbers[field.id] = field.number;
    return true;
  });
}

}  // namespace kymo::formats
