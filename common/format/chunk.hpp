// Framing: the preamble, and checksummed chunks.
#pragma once

#include "common/base/bytes.hpp"
#include "common/format/format.hpp"

namespace kymo {

enum class PreambleCheck { ok, foreign, newer };

PreambleCheck check_preamble(const Preamble& preamble);

/// Fills in the header of `chunk`, which is room for a header followed by the body.
void seal_chunk(MutableBytes chunk, ChunkKind kind, uint32_t stream = 0, uint8_t flags = 0);

/// Appends a chunk whose body `write_body(out)` writes.
template <typename Out, typename WriteBody>
void put_chunk(Out& out, ChunkKind kind, WriteBody write_body) {
  const size_t start = out.size();
  out.put_bytes(bytes_of(ChunkHeader{}));
  write_body(out);
  if (out.ok()) seal_chunk(out.written().subspan(start), kind);
}

struct Chunk {
  ChunkHeader header;
  Bytes body;

  [[nodiscard]] size_t size() const { return sizeof header + body.size(); }
};

enum class ChunkCheck { ok, incomplete, damaged };

/// Checks the header alone. `ok` means that all of the chunk is in `bytes`.
ChunkCheck frame_chunk(Bytes bytes, Chunk& chunk);

/// As `frame_chunk`, and verifies the checksum.
ChunkCheck parse_chunk(Bytes bytes, Chunk& chunk);

/// The most that `put_packed` writes for `size` bytes of input.
size_t packed_bound(size_t size);

/// Compresses `unpacked` with LZ4, and writes it as a `packed` field of format.hpp.
void put_packed(ByteWriter& out, Bytes unpacked);

}  // namespace kymo
