// A protobuf message whose fields are looked up by number.
#pragma once

#include <vector>

#include "client/formats/perfetto/fields.hpp"
#include "client/formats/streams/protobuf.hpp"
#include "common/base/bytes.hpp"

namespace kymo::formats::perfetto {

/// It points into the bytes, and decodes them at each look-up. A missing field is 0 or empty, and of a repeated one
/// the last counts. Nothing is found past a damaged field.
class Message {
 public:
  Message() = default;
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] bool is_whole() const {
    return for_fields(bytes_, [](const ProtobufField&) { return true; });
  }
  void for_all(const auto& visit) const {
    for_fields(bytes_, [&](const ProtobufField& field) {
      visit(field);
      return true;
    });
  }
  [[nodiscard]] std::optional<ProtobufField> find(uint32_t id) const {
    std::optional<ProtobufField> found;
    for_all([&](const ProtobufField& field) {
      if (field.id == id) found = field;
    });
    return found;
  }
  [[nodiscard]] bool has(uint32_t id) const { return find(id).has_value(); }
  [[nodiscard]] uint64_t number(uint32_t id, uint64_t otherwise = 0) const {
    return find(id).value_or(ProtobufField{.number = otherwise}).number;
  }
  [[nodiscard]] int64_t integer(uint32_t id) const { return static_cast<int64_t>(number(id)); }
  [[nodiscard]] uint32_t small(uint32_t id) const { return static_cast<uint32_t>(number(id)); }
  [[nodiscard]] std::string_view text(uint32_t id) const { return find(id).value_or(ProtobufField{}).bytes; }
  Message operator[](uint32_t id) const { return Message(text(id)); }

  void for_each(uint32_t id, const auto& visit) const {
    for_all([&](const ProtobufField& field) {
      if (field.id == id) visit(Message(field.bytes));
    });
  }
  /// The numbers of a repeated field, packed or not. `is_fixed` is for those that have eight bytes each.
  [[nodiscard]] std::vector<uint64_t> numbers(uint32_t id, bool is_fixed = false) const {
    std::vector<uint64_t> all;
    for_all([&](const ProtobufField& field) {
      if (field.id == id) add_numbers(field, is_fixed, all);
    });
    return all;
  }

  static void add_numbers(const ProtobufField& field, bool is_fixed, std::vector<uint64_t>& all) {
    if (!is_fixed || !field.has_bytes) {
      for_numbers(field, [&](uint64_t each) { all.push_back(each); });
      return;
    }
    for (Bytes rest = as_bytes(field.bytes); rest.size() >= sizeof(uint64_t); rest = rest.subspan(sizeof(uint64_t)))
      all.push_back(load<uint64_t>(rest.data()));
  }

 private:
  std::string_view bytes_;
};

}  // namespace kymo::formats::perfetto
