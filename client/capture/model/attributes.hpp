// Attributes as the client sees them: keys with typed values, on zones, spans, tasks and messages.
//
// A zone's plain texts and numbers are attributes too, with the keys "text" and "number". A text of the form
// "key=value" or "key: value" also gives the zone that attribute.
#pragma once

#include <optional>
#include <string>

#include "client/namespaces.hpp"
#include "common/format/attribute.hpp"

namespace kymo::capture {

constexpr std::string_view kTextKey = "text";
constexpr std::string_view kNumberKey = "number";
/// The key of an imported zone's category, which is stored with its site.
constexpr std::string_view kCategoryKey = "category";

struct Attribute {
  std::string_view key;
  AttributeValue value;
};

/// The attribute that a text of the form "key=value" or "key: value" stands for. A value that is written as a plain
/// integer is one.
std::optional<Attribute> attribute_in_text(std::string_view text);

/// "12", "0.5", "true", or the text. It is not yet safe to print.
std::string spelling_of(const AttributeValue& value);

constexpr std::string_view name_of_type(AttributeType type) {
  constexpr std::string_view kNames[] = {"integer", "real", "boolean", "text"};
  return kNames[static_cast<size_t>(type)];
}

/// A hash that is the same in every run and release, and so may be stored.
uint64_t stable_hash(std::string_view text);

// An attribute list is several attributes in one string.

void append_attribute(std::string& list, const Attribute& attribute);
/// Takes the first attribute off the list. A list that was cut short ends with what is left of its last text.
std::optional<Attribute> take_attribute(std::string_view& list);

/// " (user: 7, retry: true)", which follows a message's own text. Empty for an empty list.
std::string suffix_for(std::string_view list);
/// A message's text without the suffix for its attributes.
std::string_view without_suffix(std::string_view text, std::string_view list);

}  // namespace kymo::capture
