#include "client/capture/storage/attachment.hpp"

namespace kymo::capture {

void Attachment::write(Bytes contents, Buffer& out) const {
  put_chunk(out, ChunkKind::attachment, [&](Buffer& body) {
    body.put_uint(static_cast<uint8_t>(kind));
    body.put_text(name);
    for (const uint64_t number : {address, size}) body.put_uint(number);
    body.put_packed(contents, Codec::zstd);
  });
}

Attachment Attachment::read(ByteReader& in, Extent extent) {
  return {static_cast<Kind>(in.get_uint32(UINT8_MAX)), std::string(in.get_text().substr(0, kMaxTextBytes)),
          in.get_uint(), in.get_uint(), extent};
}

std::optional<std::vector<uint8_t>> Attachment::contents(const Store& store) const {
  std::vector<uint8_t> chunk;
  std::vector<uint8_t> unpacked;
  Bytes body;
  if (extent.size > kMaxStreamChunkBytes || !store.read_chunk(extent, ChunkKind::attachment, chunk, body))
    return std::nullopt;
  ByteReader in(body);
  read(in, extent);
  return in.ok() && unpack(in.rest(), kMaxStreamChunkBytes, unpacked) ? std::optional(std::move(unpacked))
                                                                      : std::nullopt;
}

}  // namespace kymo::capture
