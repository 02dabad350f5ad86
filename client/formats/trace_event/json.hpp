// A scanner for JSON as tracers really write it: commas may be missing or left over, strings may hold any byte, and the
// text may stop anywhere. General parsers refuse such files. Numbers stay as text, since a double loses digits of a
// time since 1970.
#pragma once

#include <array>
#include <bit>

#include "client/formats/streams/input.hpp"
#include "common/format/attribute.hpp"

namespace kymo::formats {

/// The scanner may read this many bytes past a text's end. Input's buffer has that padding.
constexpr size_t kRoomPastEnd = 16;

/// A value as it stands in the text; a string without its quotes.
struct JsonValue {
  enum class Kind : uint8_t { none, word, string, escaped_string, object, array };

  std::string_view text;
  Kind kind = Kind::none;

  /// Whether the value is present and not null.
  explicit operator bool() const { return kind != Kind::none && (kind != Kind::word || text != "null"); }
  [[nodiscard]] bool is_string() const { return kind == Kind::string || kind == Kind::escaped_string; }
  /// The text with its escapes undone. The result may point into `room`.
  std::string_view plain(std::string& room) const { return kind == Kind::escaped_string ? unescape(room) : text; }
  /// A copy of the text with its escapes undone; empty for null.
  [[nodiscard]] std::string plain() const;
  /// An object's member.
  JsonValue operator[](std::string_view key) const;

 private:
  std::string_view unescape(std::string& room) const;
};

/// `room` may get the value's text.
AttributeValue attribute_value_of(const JsonValue& value, std::string& room);

/// Goes through the members of an object, or the elements of an array.
class JsonCursor {
 public:
  enum class State : uint8_t { open, closed, cut, damaged };

  /// `text` starts with the bracket.
  explicit JsonCursor(std::string_view text) : next_(text.data() + 1), end_(text.data() + text.size()) {}
  /// The cursor is empty unless `value` is of that kind.
  JsonCursor(const JsonValue& value, JsonValue::Kind kind);

  bool next_member(JsonValue& key, JsonValue& value);
  bool next_element(JsonValue& value);
  /// Reads a key and its colon.
  bool next_key(JsonValue& key);
  /// For a text that does not start with the bracket.
  void step_back() { --next_; }

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] const char* position() const { return next_; }

 private:
  bool stop(State state);
  bool skip_gap(char closer);
  bool read_string(JsonValue& value);
  bool read_value(JsonValue& value);

  const char* next_;
  const char* end_;
  State state_ = State::open;
};

namespace json {

enum Class : uint8_t { kSpace = 1, kComma = 2, kEndsWord = 4, kStructure = 8 };

inline constexpr std::array<uint8_t, 256> kClasses = [] {
  std::array<uint8_t, 256> classes{};
  for (size_t code = 0; code <= ' '; ++code) classes[code] = kEndsWord;
  for (const char letter : {' ', '\t', '\n', '\r'}) classes[letter] |= kSpace;
  for (const char letter : {'{', '}', '[', ']', '"'}) classes[letter] = kEndsWord | kStructure;
  classes[','] = kComma | kEndsWord;
  classes[':'] = kEndsWord;
  return classes;
}();

inline bool is(char letter, unsigned classes) {
  return (kClasses[static_cast<uint8_t>(letter)] & classes) != 0;
}

/// Finds the first quote or backslash, eight bytes at a time. If there is none, the result is at or past `end`.
inline const char* find_in_string(const char* next, const char* end) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (; next < end; next += sizeof(uint64_t)) {
    const auto word = load<uint64_t>(reinterpret_cast<const uint8_t*>(next));
    const uint64_t quotes = word ^ kOnes * '"';
    const uint64_t slashes = word ^ kOnes * '\\';
    const uint64_t found = (((quotes - kOnes) & ~quotes) | ((slashes - kOnes) & ~slashes)) & kOnes << 7U;
    if (found != 0) return next + std::countr_zero(found) / 8;
  }
  return next;
}

}  // namespace json

// These are inline so that a loop over members keeps the cursor in registers.

inline bool JsonCursor::stop(State state) {
  state_ = next_ < end_ || state == State::closed ? state : State::cut;
  return false;
}

[[gnu::always_inline]] inline bool JsonCursor::skip_gap(char closer) {
  while (json::is(*next_, json::kSpace | json::kComma)) ++next_;
  if (next_ >= end_) return stop(State::cut);
  if (*next_ != closer) return true;
  ++next_;
  return stop(State::closed);
}

[[gnu::always_inline]] inline bool JsonCursor::read_string(JsonValue& value) {
  const char* const start = next_ + 1;
  const char* next = json::find_in_string(start, end_);
  value.kind = JsonValue::Kind::string;
  for (; next < end_ && *next == '\\'; next = json::find_in_string(next + 2, end_))
    value.kind = JsonValue::Kind::escaped_string;
  if (next >= end_) return stop(State::cut);
  value.text = {start, static_cast<size_t>(next - start)};
  next_ = next + 1;
  return true;
}

[[gnu::always_inline]] inline bool JsonCursor::read_value(JsonValue& value) {
  if (*next_ == '"') return read_string(value);
  const char* const start = next_;
  if (*next_ == '{' || *next_ == '[') {
    ++next_;
    for (size_t depth = 1; depth != 0;) {
      while (next_ < end_ && !json::is(*next_, json::kStructure)) ++next_;
      if (next_ >= end_) return stop(State::cut);
      if (*next_ == '"') {
        if (!read_string(value)) return false;
        continue;
      }
      *next_ == '{' || *next_ == '[' ? ++depth : --depth;
      ++next_;
    }
    value.kind = *start == '{' ? JsonValue::Kind::object : JsonValue::Kind::array;
  } else {
    const char* next = start;
    while (!json::is(*next, json::kEndsWord)) ++next;
    next_ = next;
    if (next == start || next >= end_) return stop(State::damaged);
    value.kind = JsonValue::Kind::word;
  }
  value.text = {start, static_cast<size_t>(next_ - start)};
  return true;
}

[[gnu::always_inline]] inline bool JsonCursor::next_key(JsonValue& key) {
  if (!skip_gap('}')) return false;
  if (*next_ != '"') return stop(State::damaged);
  if (!read_string(key)) return false;
  while (json::is(*next_, json::kSpace)) ++next_;
  if (next_ >= end_ || *next_ != ':') return stop(State::damaged);
  ++next_;
  return true;
}

[[gnu::always_inline]] inline bool JsonCursor::next_member(JsonValue& key, JsonValue& value) {
  if (!next_key(key)) return false;
  while (json::is(*next_, json::kSpace)) ++next_;
  return next_ < end_ ? read_value(value) : stop(State::cut);
}

/// People put a comment above a trace, or paste it with Markdown's fences. Returns the length of such a line at the
/// start of the text, or 0.
inline size_t comment_size(std::string_view text) {
  const bool is_comment = text.starts_with("//") || text.starts_with('#') || text.starts_with("```");
  return is_comment ? std::min(text.find_first_of("\r\n"), text.size()) : 0;
}

/// Goes through JSON that is too large to be seen whole.
class JsonStream {
 public:
  explicit JsonStream(Input& input) : input_(input) {}

  /// Skips white space and commas, and returns the next byte; none at the end.
  std::optional<char> peek();
  void skip_byte() { input_.skip(1); }
  /// Skips the value that `peek` has seen, however long. Returns false if the input ends first.
  bool skip_value();
  /// Reads a key and its colon.
  std::optional<std::string> take_key();

  /// Calls `read` with a cursor on the object that `peek` has seen, and repeats that with more input while the object
  /// is cut off. Then skips as far as the cursor got. The values read are valid until the next call.
  template <typename Read>
  JsonCursor::State take_object(Read read) {
    for (std::string_view text = input_.peek();;) {
      JsonCursor cursor(text);
      read(cursor);
      const size_t size = text.size();
      if (cursor.state() == JsonCursor::State::cut && (text = input_.peek(2 * size)).size() > size) continue;
      input_.skip(cursor.state() == JsonCursor::State::cut ? size
                                                           : static_cast<size_t>(cursor.position() - text.data()));
      return cursor.state();
    }
  }
  /// Takes the next object whole, as a value.
  JsonCursor::State take_object(JsonValue& object);

  [[nodiscard]] uint64_t offset() const { return input_.offset(); }

 private:
  Input& input_;
};

}  // namespace kymo::formats
