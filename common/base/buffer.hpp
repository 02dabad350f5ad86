// The client's side of bytes.hpp: a writer that grows, and unpacking.
#pragma once

#include <vector>

#include "common/base/bytes.hpp"
#include "common/format/format.hpp"

namespace kymo {

class Buffer : public Encoder<Buffer> {
 public:
  void put_bytes(Bytes bytes) { bytes.size() == 1 ? bytes_.push_back(bytes[0]) : put_many(bytes); }

  /// Appends `unpacked` as the `packed` of format.hpp. What zstd would pack too well for that gets LZ4.
  void put_packed(Bytes unpacked, Codec codec = Codec::lz4);

  [[nodiscard]] MutableBytes written() { return bytes_; }
  [[nodiscard]] size_t size() const { return bytes_.size(); }
  [[nodiscard]] static bool ok() { return true; }

 private:
  void put_many(Bytes bytes);
  bool put_with_zstd(Bytes unpacked);

  std::vector<uint8_t> bytes_;
};

/// Reads a `packed`. Returns false when it is damaged, or would be larger than `most_bytes`.
[[nodiscard]] bool unpack(Bytes packed, size_t most_bytes, std::vector<uint8_t>& unpacked);

}  // namespace kymo
