#include "common/base/buffer.hpp"

#include <lz4.h>
#include <zstd.h>

#include <memory>

#include "common/format/chunk.hpp"

namespace kymo {
namespace {

/// The highest levels take several times as long, for 3 % less output.
constexpr int kZstdLevel = 7;

bool unpack_zstd(Bytes packed, MutableBytes unpacked) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return context != nullptr && ZSTD_decompressDCtx(context.get(), unpacked.data(), unpacked.size(), packed.data(),
                                                   packed.size()) == unpacked.size();
}

}  // namespace

void Buffer::put_many(Bytes bytes) {
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

bool Buffer::put_with_zstd(Bytes unpacked) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (context == nullptr) return false;
  std::vector<uint8_t> packed(ZSTD_compressBound(unpacked.size()));
  const size_t size =
      ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), unpacked.data(), unpacked.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0 || unpacked.size() > size * kBestPackingRatio) return false;
  put_uint(static_cast<uint8_t>(Codec::zstd));
  put_uint(unpacked.size());
  put_many({packed.data(), size});
  return true;
}

void Buffer::put_packed(Bytes unpacked, Codec codec) {
  if (codec == Codec::zstd && put_with_zstd(unpacked)) return;
  // The room is not cleared, so the part that packing does not need takes no memory.
  const size_t bound = packed_bound(unpacked.size());
  const auto room = std::make_unique_for_overwrite<uint8_t[]>(bound);
  ByteWriter out({room.get(), bound});
  kymo::put_packed(out, unpacked);
  put_many(out.written());
}

bool unpack(Bytes packed, size_t most_bytes, std::vector<uint8_t>& unpacked) {
  ByteReader in(packed);
  const auto codec = static_cast<Codec>(in.get_uint32(UINT8_MAX));
  const uint64_t size = in.get_uint();
  if (!in.ok() || size > most_bytes || size > in.rest().size() * kBestPackingRatio) return false;
  unpacked.resize(size);
  if (codec == Codec::zstd) return unpack_zstd(in.rest(), unpacked);
  return codec == Codec::lz4 &&
         LZ4_decompress_safe(as_text(in.rest()).data(), reinterpret_cast<char*>(unpacked.data()),
                             static_cast<int>(in.rest().size()), static_cast<int>(size)) == static_cast<int>(size);
}

}  // namespace kymo
