#include "common/buffer.hpp"

#include <lz4.h>

#include "common/chunk.hpp"

namespace kymo {

void Buffer::put_many(Bytes bytes) {
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

void Buffer::put_packed(Bytes unpacked) {
  const size_t start = bytes_.size();
  bytes_.resize(start + packed_bound(unpacked.size()));
  ByteWriter out(written().subspan(start));
  kymo::put_packed(out, unpacked);
  bytes_.resize(start + out.size());
}

bool unpack(Bytes packed, size_t most_bytes, std::vector<uint8_t>& unpacked) {
  constexpr uint64_t kBestLz4Ratio = 255;
  ByteReader in(packed);
  const uint64_t codec = in.get_uint();
  const uint64_t size = in.get_uint();
  if (!in.ok() || codec != static_cast<uint8_t>(Codec::lz4)) return false;
  if (size > most_bytes || size > in.rest().size() * kBestLz4Ratio) return false;
  unpacked.resize(size);
  return LZ4_decompress_safe(as_text(in.rest()).data(), reinterpret_cast<char*>(unpacked.data()),
                             static_cast<int>(in.rest().size()), static_cast<int>(size)) == static_cast<int>(size);
}

}  // namespace kymo
