#include "common/format/chunk.hpp"

#include <lz4.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace kymo {
namespace {

uint32_t checksum(const ChunkHeader& header, Bytes body) {
  return static_cast<uint32_t>(XXH3_64bits_withSeed(body.data(), body.size(), load<uint64_t>(bytes_of(header).data())));
}

}  // namespace

PreambleCheck check_preamble(const Preamble& preamble) {
  if (preamble.magic != Preamble{}.magic || preamble.version == 0) return PreambleCheck::foreign;
  return preamble.version > kFormatVersion ? PreambleCheck::newer : PreambleCheck::ok;
}

void seal_chunk(MutableBytes chunk, ChunkKind kind, uint32_t stream, uint8_t flags) {
  const Bytes body = chunk.subspan(sizeof(ChunkHeader));
  ChunkHeader header{.kind = kind, .flags = flags, .stream = stream, .size = static_cast<uint32_t>(body.size())};
  header.checksum = checksum(header, body);
  store(chunk.data(), header);
}

ChunkCheck frame_chunk(Bytes bytes, Chunk& chunk) {
  chunk = {};
  if (bytes.size() < sizeof(ChunkHeader)) return ChunkCheck::incomplete;
  chunk.header = load<ChunkHeader>(bytes.data());
  const size_t most = is_index(chunk.header.kind) ? kMaxIndexChunkBytes : kMaxStreamChunkBytes;
  if (chunk.header.magic != kChunkMagic || chunk.header.size > most) return ChunkCheck::damaged;
  if (bytes.size() - sizeof(ChunkHeader) < chunk.header.size) return ChunkCheck::incomplete;
  chunk.body = bytes.subspan(sizeof(ChunkHeader), chunk.header.size);
  return ChunkCheck::ok;
}

ChunkCheck parse_chunk(Bytes bytes, Chunk& chunk) {
  const ChunkCheck framed = frame_chunk(bytes, chunk);
  if (framed != ChunkCheck::ok) return framed;
  return checksum(chunk.header, chunk.body) == chunk.header.checksum ? ChunkCheck::ok : ChunkCheck::damaged;
}

size_t packed_bound(size_t size) {
  return 2 * kMaxVarintBytes + LZ4_COMPRESSBOUND(size);
}

void put_packed(ByteWriter& out, Bytes unpacked) {
  out.put_uint(static_cast<uint8_t>(Codec::lz4));
  out.put_uint(unpacked.size());
  const MutableBytes room = out.room();
  const int size = LZ4_compress_default(as_text(unpacked).data(), reinterpret_cast<char*>(room.data()),
                                        static_cast<int>(unpacked.size()),
                                        static_cast<int>(std::min<size_t>(room.size(), INT32_MAX)));
  out.claim(size > 0 ? static_cast<size_t>(size) : SIZE_MAX);
}

}  // namespace kymo
