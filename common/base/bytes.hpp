// The primitive encodings of format.hpp. Nothing here allocates, so the server can use all of it.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace kymo {

using Bytes = std::span<const uint8_t>;
using MutableBytes = std::span<uint8_t>;

constexpr size_t kMaxVarintBytes = 10;

/// Every time that is read lies from 18 years before 0 to 73 after. So a few times and lengths can be added safely.
constexpr int64_t kEarliestTime = -(int64_t{1} << 59);
constexpr int64_t kLatestTime = int64_t{1} << 61;

constexpr bool is_time(int64_t time) {
  return time >= kEarliestTime && time <= kLatestTime;
}

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <typename T>
Bytes bytes_of(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

template <typename T>
T load(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void store(uint8_t* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

/// The encodings, for any `Sink` that has `put_bytes(Bytes)`.
template <typename Sink>
class Encoder {
 public:
  void put_uint(uint64_t value) {
    uint8_t bytes[kMaxVarintBytes] = {static_cast<uint8_t>(value)};
    if (value < 0x80) return sink().put_bytes({bytes, 1});  // a copy of a known size is one store
    size_t size = 0;
    for (; value >= 0x80; value >>= 7U) bytes[size++] = static_cast<uint8_t>(value | 0x80U);
    bytes[size++] = static_cast<uint8_t>(value);
    sink().put_bytes({bytes, size});
  }
  void put_int(int64_t value) { put_uint(static_cast<uint64_t>(value) << 1U ^ static_cast<uint64_t>(value >> 63)); }
  void put_text(std::string_view text) {
    put_uint(text.size());
    sink().put_bytes(as_bytes(text));
  }

 private:
  Sink& sink() { return static_cast<Sink&>(*this); }
};

/// Writes into a fixed buffer. What does not fit is dropped, and `ok()` turns false.
class ByteWriter : public Encoder<ByteWriter> {
 public:
  ByteWriter() = default;
  explicit ByteWriter(MutableBytes buffer) : buffer_(buffer) {}

  void put_bytes(Bytes bytes) {
    uint8_t* to = claim(bytes.size());
    if (to != nullptr && !bytes.empty()) std::memcpy(to, bytes.data(), bytes.size());
  }

  /// Returns the next `size` bytes for the caller to fill, or null.
  uint8_t* claim(size_t size) {
    if (size > buffer_.size() - size_) {
      ok_ = false;
      return nullptr;
    }
    size_ += size;
    return buffer_.data() + size_ - size;
  }

  [[nodiscard]] MutableBytes written() const { return buffer_.first(size_); }
  [[nodiscard]] MutableBytes room() const { return buffer_.subspan(size_); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool ok() const { return ok_; }

 private:
  MutableBytes buffer_;
  size_t size_ = 0;
  bool ok_ = true;
};

/// Reads untrusted bytes. After the first fault every read gives zero and `ok()` is false, so callers check once.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  uint64_t get_uint() {
    uint64_t value = 0;
    for (size_t index = 0; index < rest_.size() && index < kMaxVarintBytes; ++index) {
      value |= uint64_t{rest_[index] & 0x7fU} << (7 * index);
      if (rest_[index] < 0x80) {
        rest_ = rest_.subspan(index + 1);
        return value;
      }
    }
    return fail();
  }

  uint32_t get_uint32(uint32_t most = UINT32_MAX) {
    const uint64_t value = get_uint();
    return value <= most ? static_cast<uint32_t>(value) : fail();
  }

  int64_t get_int() {
    const uint64_t value = get_uint();
    return static_cast<int64_t>(value >> 1U ^ (0 - (value & 1U)));
  }

  /// Reads a time that was written as its distance from `base`.
  int64_t get_time(int64_t base = 0) {
    int64_t time = 0;
    if (__builtin_add_overflow(base, get_int(), &time) || !is_time(time)) return fail();
    return time;
  }

  /// Reads the length of a list. Each element takes at least a byte, which bounds what a caller will allocate.
  size_t get_count() {
    const uint64_t count = get_uint();
    return count <= rest_.size() ? count : fail();
  }

  Bytes get_bytes(size_t size) {
    if (size > rest_.size()) size = fail();
    const Bytes bytes = rest_.first(size);
    rest_ = rest_.subspan(size);
    return bytes;
  }

  std::string_view get_text() { return as_text(get_bytes(get_count())); }

  uint32_t fail() {
    ok_ = false;
    rest_ = {};
    return 0;
  }

  [[nodiscard]] Bytes rest() const { return rest_; }
  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] bool ok() const { return ok_; }

 private:
  Bytes rest_;
  bool ok_ = true;
};

}  // namespace kymo
