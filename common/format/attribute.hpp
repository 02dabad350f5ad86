// How attributes, the typed values that a program gives to a key, are stored in events. The event's site has the key as
// its name.
//
// A zone's attribute is one of the four `attribute_` kinds of format.hpp. That of a span, a task or a message is an
// extension, whose text has: uint the span's or task's id or 0, uint the AttributeType, int the number, and then the
// text to its end. The site of a span's attribute has the span's name as its unit.
#pragma once

#include "common/base/bytes.hpp"
#include "common/format/format.hpp"

namespace kymo {

enum class AttributeType : uint8_t { integer, real, boolean, text };

struct AttributeValue {
  AttributeType type = AttributeType::integer;
  int64_t number = 0;  // a real number's bits, or 0 or 1 for a boolean
  std::string_view text;

  static AttributeValue of_integer(int64_t integer) { return {AttributeType::integer, integer}; }
  static AttributeValue of_real(double real) { return {AttributeType::real, std::bit_cast<int64_t>(real)}; }
  static AttributeValue of_boolean(bool truth) { return {AttributeType::boolean, truth ? 1 : 0}; }
  static AttributeValue of_text(std::string_view letters) { return {AttributeType::text, 0, letters}; }

  /// Any value but a text, as a real number.
  [[nodiscard]] double real() const {
    return type == AttributeType::real ? std::bit_cast<double>(number) : static_cast<double>(number);
  }

  /// The kind of the event that gives a zone this value. That event has `number`, and `event_text()`.
  [[nodiscard]] EventKind event_kind() const {
    constexpr EventKind kKinds[] = {EventKind::attribute_integer, EventKind::attribute_real,
                                    EventKind::attribute_boolean, EventKind::attribute_text};
    return kKinds[static_cast<size_t>(type)];
  }
  /// May point into this object.
  [[nodiscard]] std::string_view event_text() const {
    if (type == AttributeType::integer || type == AttributeType::text) return text;
    return as_text(bytes_of(number)).substr(0, type == AttributeType::real ? sizeof number : 1);
  }
  /// The value of an event that `is_detail`.
  static AttributeValue of_event(EventKind kind, int64_t event_number, std::string_view letters) {
    if (kind == EventKind::attribute_boolean) return of_boolean(!letters.empty() && letters[0] != 0);
    if (kind == EventKind::attribute_real)
      return {AttributeType::real, letters.size() == sizeof(int64_t) ? load<int64_t>(as_bytes(letters).data()) : 0};
    return (make_symbol(kind) & kHasText) != 0 ? of_text(letters) : of_integer(event_number);
  }
};

/// The text of an extension for which `is_attribute` holds.
struct AttributeRecord {
  static constexpr size_t kMaxHeadBytes = 2 * kMaxVarintBytes + 1;

  uint64_t owner = 0;
  AttributeValue value;

  /// Writes all but the value's text.
  void write_head(auto& out) const {
    out.put_uint(owner);
    out.put_uint(static_cast<uint8_t>(value.type));
    out.put_int(value.number);
  }
  /// A type that this release does not know reads as a text.
  static AttributeRecord read(std::string_view text) {
    ByteReader in(as_bytes(text));
    AttributeRecord record{in.get_uint()};
    const auto type = std::min<uint64_t>(in.get_uint(), static_cast<uint8_t>(AttributeType::text));
    record.value = {static_cast<AttributeType>(type), in.get_int()};
    if (record.value.type == AttributeType::text) record.value.text = as_text(in.rest());
    return record;
  }
};

constexpr bool is_attribute(Extension extension) {
  return extension == Extension::span_attribute || extension == Extension::task_attribute ||
         extension == Extension::message_attribute;
}

}  // namespace kymo
