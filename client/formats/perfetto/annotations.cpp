#include "client/formats/perfetto/annotations.hpp"

#include <fmt/core.h>

#include "client/capture/model/attributes.hpp"

namespace kymo::formats::perfetto {
namespace {

std::string_view key_of(const Message& annotation, const Sequence& sequence) {
  const std::optional<ProtobufField> iid = annotation.find(annotation::kNameIid);
  return iid ? sequence.text(interned::kAnnotationNames, iid->number) : annotation.text(annotation::kName);
}

void add_value(const Message& message, const std::string& key, int depth, const Sequence& sequence, Builder& builder,
               std::string& list) {
  constexpr int kDeepest = 8;
  if (depth > kDeepest) return builder.report("an annotation that is nested more than 8 deep was left out");
  size_t elements = 0;
  message.for_all([&](const ProtobufField& field) {
    // The builder says that it cuts the list.
    if (list.size() > kMaxTextBytes) return;
    const auto add = [&](const AttributeValue& value) { append_attribute(list, {key, value}); };
    const auto integer = static_cast<int64_t>(field.number);
    const Message inner(field.bytes);
    switch (field.id) {
      case annotation::kNameIid:
      case annotation::kName: return;
      case annotation::kBool: return add(AttributeValue::of_boolean(field.number != 0));
      case annotation::kUnsigned:
        return integer >= 0 ? add(AttributeValue::of_integer(integer))
                            : add(AttributeValue::of_text(std::to_string(field.number)));
      case annotation::kInteger: return add(AttributeValue::of_integer(integer));
      case annotation::kReal: return add({AttributeType::real, integer});
      case annotation::kPointer: return add(AttributeValue::of_text(fmt::format("{:#x}", field.number)));
      case annotation::kString:
      case annotation::kJson: return add(AttributeValue::of_text(field.bytes));
      case annotation::kStringIid:
        return add(AttributeValue::of_text(sequence.text(interned::kAnnotationStrings, field.number)));
      case annotation::kEntries:
        return add_value(inner, fmt::format("{}.{}", key, key_of(inner, sequence).substr(0, kMaxTextBytes)), depth + 1,
                         sequence, builder, list);
      case annotation::kElements:
        return add_value(inner, fmt::format("{}[{}]", key, elements++), depth + 1, sequence, builder, list);
      default: return builder.remark("an annotation's value that is a message of a type of its own was left out");
    }
  });
}

}  // namespace

void add_annotation(const Message& annotation, const Sequence& sequence, Builder& builder, std::string& list) {
  add_value(annotation, std::string(key_of(annotation, sequence).substr(0, kMaxTextBytes)), 0, sequence, builder, list);
}

std::string_view json_of(const Message& annotation, std::string_view key, const Sequence& sequence) {
  return key_of(annotation, sequence) == key ? annotation.text(annotation::kJson) : std::string_view();
}

void add_source_location(const Message& location, std::string_view prefix, std::string& list) {
  constexpr uint32_t kFile = 2, kFunction = 3, kLine = 4;
  if (list.size() > kMaxTextBytes) return;
  if (location.has(kFile))
    append_attribute(list, {std::string(prefix) + "file", AttributeValue::of_text(location.text(kFile))});
  if (location.has(kFunction))
    append_attribute(list, {std::string(prefix) + "function", AttributeValue::of_text(location.text(kFunction))});
  if (location.has(kLine))
    append_attribute(list, {std::string(prefix) + "line", AttributeValue::of_integer(location.integer(kLine))});
}

}  // namespace kymo::formats::perfetto
