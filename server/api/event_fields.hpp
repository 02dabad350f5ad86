// Helpers that turn the arguments of the API's functions into an event.
#pragma once

#include <cstring>

#include "server/record/writer.hpp"

namespace kymo::server {

inline std::string_view text_of(const char* text, size_t size) {
  if (text == nullptr) return {};
  return {text, size == KYMO_C_STRING ? strnlen(text, kMaxTextBytes + 1) : size};
}

inline void record_at(kymo_site* site, EventKind kind, int64_t number, std::string_view text = {}) {
  if (Writer writer; writer) writer.put(writer.id_of(site) | make_symbol(kind), number, text);
}

/// The text of an event that has up to five numbers, and perhaps a path or a name after them.
template <size_t Room = 0>
class Fields {
 public:
  Fields(std::initializer_list<uint64_t> numbers, Bytes path = {}) {
    for (const uint64_t number : numbers) out_.put_uint(number);
    out_.put_bytes(path);
  }
  operator std::string_view() const { return as_text(out_.written()); }

 private:
  std::array<uint8_t, 5 * kMaxVarintBytes + Room> bytes_;
  ByteWriter out_{bytes_};
};

}  // namespace kymo::server
