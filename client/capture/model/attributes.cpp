#include "client/capture/model/attributes.hpp"

#include <fmt/core.h>

#include <charconv>

namespace kymo::capture {
namespace {

bool starts_key(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

bool continues_key(char letter) {
  return starts_key(letter) || (letter >= '0' && letter <= '9') || letter == '.' || letter == '-';
}

}  // namespace

std::optional<Attribute> attribute_in_text(std::string_view text) {
  constexpr size_t kLongestKey = 64;
  if (text.empty() || !starts_key(text[0])) return std::nullopt;
  size_t size = 1;
  while (size < std::min(text.size(), kLongestKey) && continues_key(text[size])) ++size;
  std::string_view value = text.substr(size);
  if (!value.starts_with('=') && !value.starts_with(": ")) return std::nullopt;
  value.remove_prefix(value[0] == '=' ? 1 : 2);

  int64_t integer = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), integer);
  // "007" stays a text, so that it is shown as it was written.
  const bool is_integer = error == std::errc() && end == value.data() + value.size() &&
                          (value == "0" || (value[0] != '0' && !value.starts_with("-0")));
  return {{text.substr(0, size), is_integer ? AttributeValue::of_integer(integer) : AttributeValue::of_text(value)}};
}

std::string spelling_of(const AttributeValue& value) {
  switch (value.type) {
    case AttributeType::integer: return std::to_string(value.number);
    case AttributeType::real: return fmt::format("{}", value.real());
    case AttributeType::boolean: return value.number != 0 ? "true" : "false";
    default: return std::string(value.text);
  }
}

uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325U;  // FNV-1a
  for (const char letter : text) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3U;
  return hash;
}

void append_attribute(std::string& list, const Attribute& attribute) {
  std::array<uint8_t, 4 * kMaxVarintBytes> head;
  ByteWriter out(head);
  out.put_uint(attribute.key.size());
  out.put_uint(static_cast<uint8_t>(attribute.value.type));
  out.put_int(attribute.value.number);
  out.put_uint(attribute.value.text.size());
  list.append(as_text(out.written())).append(attribute.key).append(attribute.value.text);
}

std::optional<Attribute> take_attribute(std::string_view& list) {
  if (list.empty()) return std::nullopt;
  ByteReader in(as_bytes(std::exchange(list, {})));
  const uint32_t key_size = in.get_uint32();
  AttributeValue value{static_cast<AttributeType>(in.get_uint32(static_cast<uint8_t>(AttributeType::text))),
                       in.get_int()};
  const uint32_t text_size = in.get_uint32();
  const std::string_view key = as_text(in.get_bytes(key_size));
  if (!in.ok()) return std::nullopt;
  value.text = as_text(in.rest()).substr(0, text_size);
  list = as_text(in.rest()).substr(value.text.size());
  return {{key, value}};
}

std::string suffix_for(std::string_view list) {
  std::string suffix;
  while (const std::optional<Attribute> attribute = take_attribute(list)) {
    suffix += suffix.empty() ? " (" : ", ";
    if (attribute->key != kTextKey) suffix.append(attribute->key).append(": ");
    suffix += spelling_of(attribute->value);
  }
  return suffix.empty() ? suffix : suffix + ")";
}

std::string_view without_suffix(std::string_view text, std::string_view list) {
  return text.substr(0, text.size() - std::min(text.size(), suffix_for(list).size()));
}

}  // namespace kymo::capture
