// Reads a JSON profile that is one object, whose tables may come in any order.
#pragma once

#include <map>

#include "client/formats/streams/decimal.hpp"
#include "client/formats/streams/whole_input.hpp"
#include "client/formats/trace_event/json.hpp"

namespace kymo::formats {

/// An object's members, found in one pass over it.
class JsonMembers {
 public:
  explicit JsonMembers(const JsonValue& object) {
    constexpr size_t kMostMembers = 1024;
    JsonCursor cursor(object, JsonValue::Kind::object);
    for (JsonValue key, value; cursor.next_member(key, value);) {
      if (members_.size() < kMostMembers) members_[key.text] = value;
    }
    state = cursor.state();
    position = cursor.position();
  }

  JsonValue operator[](std::string_view key) const {
    const auto member = members_.find(key);
    return member != members_.end() ? member->second : JsonValue();
  }

  JsonCursor::State state;
  const char* position;  // where reading stopped

 private:
  std::map<std::string_view, JsonValue> members_;
};

/// Gives an array's elements one by one, and then empty values.
class JsonElements {
 public:
  explicit JsonElements(const JsonValue& array)
      : cursor_(array, JsonValue::Kind::array), is_over_(array.kind != JsonValue::Kind::array) {}

  JsonValue next() {
    JsonValue value;
    is_over_ = is_over_ || !cursor_.next_element(value);
    return is_over_ ? JsonValue() : value;
  }
  /// Returns false past the last element.
  bool next(JsonValue& value) {
    value = next();
    return !is_over_;
  }

 private:
  JsonCursor cursor_;
  bool is_over_;
};

/// The index that a value stands for, if it is below `size`.
inline std::optional<size_t> index_in(const JsonValue& value, size_t size) {
  const int64_t index = read_whole(value.text).value_or(-1);
  return index >= 0 && static_cast<size_t>(index) < size ? std::optional(static_cast<size_t>(index)) : std::nullopt;
}

inline std::string_view without_leading_comments(std::string_view text) {
  for (size_t size = 1; size != 0; text.remove_prefix(size)) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    size = comment_size(text);
  }
  return text;
}

/// Gives the members of the input's object to `read`, unless the object is not whole.
inline Status read_json_document(Input& input,
                                 const std::function<Status(const JsonMembers&, const WholeInput&)>& read) {
  const WholeInput whole(input);
  if (!whole.status().ok()) return whole.status();
  const std::string_view text = without_leading_comments(whole.text());
  const JsonMembers members({text, JsonValue::Kind::object});
  if (members.state == JsonCursor::State::cut)
    return Error{"it is cut short, and its samples mean nothing without all of its tables"};
  if (members.state == JsonCursor::State::damaged ||
      !without_leading_comments({members.position, text.data() + text.size()}).empty())
    return Error{"it is not valid JSON at byte " + std::to_string(members.position - whole.text().data() + 1)};
  whole.release();
  return read(members, whole);
}

/// Whether `head` starts an object that has all of the `marks`, and is no Trace Event JSON.
inline bool is_object_with(std::string_view head, std::initializer_list<std::string_view> marks) {
  const auto has = [&](std::string_view mark) { return head.find(mark) != std::string_view::npos; };
  return without_leading_comments(head).starts_with('{') && !has("\"traceEvents\"") && !has("\"ph\":") &&
         std::ranges::all_of(marks, has);
}

}  // namespace kymo::formats
