// A byte writer that grows, and decompression. Both allocate, so only the client uses them; see also bytes.hpp.
#pragma once

#include <vector>

#include "common/base/bytes.hpp"
#include "common/format/format.hpp"

namespace kymo {

class Buffer : public Encoder<Buffer> {
 public:
  void put_bytes(Bytes bytes) { bytes.size() == 1 ? bytes_.push_back(bytes[0]) : put_many(bytes); }

  /// Compresses `unpacked`, and appends it as a `packed` field of format.hpp. Where zstd would exceed
  /// kBestPackingRatio, LZ4 is used instead.
  void put_packed(Bytes unpacked, Codec codec = Codec::lz4);

  [[nodiscard]] MutableBytes written() { return bytes_; }
  [[nodiscard]] size_t size() const { return bytes_.size(); }
  [[nodiscard]] static bool ok() { return true; }

 private:
  void put_many(Bytes bytes);
  bool put_with_zstd(Bytes unpacked);

  std::vector<uint8_t> bytes_;
};

/// Decompresses a `packed` field of format.hpp. Returns false when it is damaged, or would be larger than `most_bytes`.
[[nodiscard]] bool unpack(Bytes packed, size_t most_bytes, std::vector<uint8_t>& unpacked);

}  // namespace kymo
