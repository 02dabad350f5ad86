// JSON as tracers really write it: commas may be missing or left over, strings may hold any byte, and the text may stop
// anywhere. Numbers stay digits, since a double cannot hold a time since 1970. No library reads that.
#pragma once

#include <functional>

#include "client/formats/import/input.hpp"

namespace kymo {

/// A value as it stands in the text; a string without its quotes.
struct JsonValue {
  enum class Kind : uint8_t { none, word, string, escaped_string, object, array };

  std::string_view text;
  Kind kind = Kind::none;

  /// It is there, and not null.
  explicit operator bool() const { return kind != Kind::none && (kind != Kind::word || text != "null"); }
  [[nodiscard]] bool is_string() const { return kind == Kind::string || kind == Kind::escaped_string; }
  /// With its escapes undone, for which it may use `room`.
  std::string_view plain(std::string& room) const { return kind == Kind::escaped_string ? unescape(room) : text; }
  [[nodiscard]] std::string plain() const;
  /// An object's member.
  JsonValue operator[](std::string_view key) const;

 private:
  std::string_view unescape(std::string& room) const;
};

/// Goes through the members of an object, or the elements of an array.
class JsonCursor {
 public:
  enum class State : uint8_t { open, closed, cut, damaged };

  /// `text` starts with the bracket. Bytes may be read up to 16 past its end, as they can be after an Input's.
  explicit JsonCursor(std::string_view text) : next_(text.data() + 1), end_(text.data() + text.size()) {}
  /// It has nothing, unless the value is of that kind.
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

  /// Calls `read` with a cursor on the object that `peek` has seen, again if that needs more of the input, and then skips
  /// as far as the cursor got. What it has read is good until the next call.
  template <typename Read>
  JsonCursor::State take_object(Read read) {
    for (std::string_view text = input_.look();;) {
      JsonCursor cursor(text);
      read(cursor);
      const size_t size = text.size();
      if (cursor.state() == JsonCursor::State::cut && (text = input_.look(2 * size)).size() > size) continue;
      input_.skip(cursor.state() == JsonCursor::State::cut ? size : static_cast<size_t>(cursor.position() - text.data()));
      return cursor.state();
    }
  }
  /// The same, for an object as a whole.
  JsonCursor::State take_object(JsonValue& object);

  [[nodiscard]] uint64_t offset() const { return input_.offset(); }

 private:
  Input& input_;
};

}  // namespace kymo
