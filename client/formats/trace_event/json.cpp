#include "client/formats/trace_event/json.hpp"

#include <charconv>

#include "client/capture/model/text.hpp"
#include "client/formats/streams/decimal.hpp"

namespace kymo::formats {
namespace {

using namespace json;

/// Takes the escapes of code units, such as \u00e9, off the start of `text`. Those that are not valid UTF-16 stay
/// escapes.
std::string take_code_units(std::string_view& text) {
  constexpr size_t kLength = 6;
  const std::string_view whole = text;
  std::u16string units;
  for (uint16_t unit = 0; text.size() >= kLength && text.starts_with("\\u"); text.remove_prefix(kLength)) {
    if (std::from_chars(&text[2], text.data() + kLength, unit, 16).ptr != text.data() + kLength) break;
    units += static_cast<char16_t>(unit);
  }
  return from_utf16(units).value_or(std::string(whole.substr(0, whole.size() - text.size())));
}

}  // namespace

std::string_view JsonValue::unescape(std::string& room) const {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  room.clear();
  for (std::string_view rest = text; !rest.empty();) {
    const size_t before = rest.size();
    if (rest.starts_with("\\u")) room += take_code_units(rest);
    if (rest.size() != before) continue;
    // An unknown escape stays, since it is likely part of a Windows path.
    const size_t known = rest.size() > 1 && rest[0] == '\\' ? kLetters.find(rest[1]) : std::string_view::npos;
    room += known < kLetters.size() ? kMeanings[known] : rest[0];
    rest.remove_prefix(known < kLetters.size() ? 2 : 1);
  }
  return room;
}

std::string JsonValue::plain() const {
  std::string room;
  return *this ? std::string(plain(room)) : std::string();
}

JsonValue JsonValue::operator[](std::string_view key) const {
  JsonCursor members(*this, Kind::object);
  for (JsonValue name, value; members.next_member(name, value);) {
    if (name.text == key) return value;
  }
  return {};
}

AttributeValue attribute_value_of(const JsonValue& value, std::string& room) {
  if (value.is_string()) return AttributeValue::of_text(value.plain(room));
  if (value.kind == JsonValue::Kind::word) {
    if (value.text == "true" || value.text == "false") return AttributeValue::of_boolean(value.text == "true");
    if (const std::optional<int64_t> integer = read_integer(value.text)) return AttributeValue::of_integer(*integer);
    // An integer that is too large stays a text, and so keeps its digits.
    const std::optional<double> real =
        value.text.find_first_of(".eE") != std::string_view::npos ? read_real(value.text) : std::nullopt;
    return real ? AttributeValue::of_real(*real) : AttributeValue::of_text(value.text);
  }
  // Drop the line breaks and indentation of the nested JSON.
  room.clear();
  bool is_indent = false;
  for (const char letter : value.text.substr(0, 4 * kMaxTextBytes)) {
    is_indent = letter == '\n' || letter == '\r' || (is_indent && (letter == ' ' || letter == '\t'));
    if (!is_indent) room += letter;
  }
  return AttributeValue::of_text(room);
}

JsonCursor::JsonCursor(const JsonValue& value, JsonValue::Kind kind)
    : JsonCursor(value.kind == kind ? value.text : "{") {}

bool JsonCursor::next_element(JsonValue& value) {
  return skip_gap(']') && read_value(value);
}

std::optional<char> JsonStream::peek() {
  for (std::string_view text; !(text = input_.peek()).empty();) {
    size_t size = 0;
    while (is(text.data()[size], kSpace | kComma)) ++size;
    input_.skip(size);
    if (size < text.size()) return text[size];
  }
  return std::nullopt;
}

bool JsonStream::skip_value() {
  size_t depth = 0;
  bool is_in_string = false;
  bool is_escaped = false;
  bool has_begun = false;
  for (std::string_view text; !(text = input_.peek()).empty(); input_.skip(text.size())) {
    for (size_t position = 0; position < text.size(); ++position, has_begun = true) {
      const char letter = text[position];
      const bool is_word_over = has_begun && depth == 0 && !is_in_string && is(letter, kEndsWord);
      if (is_in_string) {
        is_in_string = is_escaped || letter != '"';
        is_escaped = !is_escaped && letter == '\\';
      } else if (!is_word_over) {
        is_in_string = letter == '"';
        if (letter == '{' || letter == '[') ++depth;
        if ((letter == '}' || letter == ']') && depth != 0) --depth;
      }
      if (is_word_over || (depth == 0 && !is_in_string && is(letter, kStructure))) {
        input_.skip(is_word_over ? position : position + 1);
        return true;
      }
    }
  }
  return false;
}

std::optional<std::string> JsonStream::take_key() {
  JsonValue key;
  const JsonCursor::State state = take_object([&](JsonCursor& cursor) {
    cursor.step_back();
    cursor.next_key(key);
  });
  return state == JsonCursor::State::open ? std::optional(key.plain()) : std::nullopt;
}

JsonCursor::State JsonStream::take_object(JsonValue& object) {
  return take_object([&](JsonCursor& members) {
    const char* const start = members.position() - 1;
    for (JsonValue key, value; members.next_member(key, value);) {
    }
    object = {{start, static_cast<size_t>(members.position() - start)}, JsonValue::Kind::object};
  });
}

}  // namespace kymo::formats
