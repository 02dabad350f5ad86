#include "common/block_writer.hpp"

#include <lz4.h>

#include <bit>
#include <memory>

namespace kymo {
namespace {

template <typename T>
void put_planes(ByteWriter& out, const T* __restrict values, size_t count, unsigned planes) {
  for (unsigned plane = 0; plane < planes; ++plane) {
    uint8_t* __restrict to = out.claim(count);
    if (to == nullptr) return;
    for (size_t index = 0; index < count; ++index) to[index] = static_cast<uint8_t>(values[index] >> (8 * plane));
  }
}

}  // namespace

void BlockWriter::reset(Nanos start) {
  for (uint32_t index = 0; index < palette_size_; ++index) slots_[palette_slots_[index]].symbol = 0;
  palette_size_ = 0;
  events_ = 0;
  address_ = 0;
  start_ = time_ = start;
  payloads_ = ByteWriter(payload_bytes_);
}

void BlockWriter::add(Symbol symbol, Nanos time, int64_t number, std::string_view text) {
  add(symbol, time);
  if (has_address(symbol)) {
    const auto address = static_cast<uint64_t>(number);
    number = static_cast<int64_t>(address - std::exchange(address_, address));
  }
  if ((symbol & kHasNumber) != 0) payloads_.put_int(number);
  if ((symbol & kHasText) != 0) payloads_.put_text(text);
}

uint16_t BlockWriter::probe(Symbol symbol, uint32_t slot) {
  while (slots_[slot].symbol != symbol && slots_[slot].symbol != 0) slot = (slot + 1) % (1U << kSlotBits);
  if (slots_[slot].symbol == 0) {
    slots_[slot] = {symbol, static_cast<uint16_t>(palette_size_)};
    palette_slots_[palette_size_++] = static_cast<uint16_t>(slot);
  }
  return slots_[slot].index;
}

size_t BlockWriter::scratch_bound(size_t checkpoint_bytes) {
  constexpr size_t kMostBytesAnEvent = 5 + sizeof(uint16_t) + sizeof(uint64_t);
  return checkpoint_bytes + 3 * kMaxVarintBytes + kMaxBlockEvents * kMostBytesAnEvent + kPayloadBytes +
         sizeof(LZ4_stream_t) + alignof(LZ4_stream_t);
}

size_t BlockWriter::chunk_bound(size_t checkpoint_bytes) {
  return sizeof(ChunkHeader) + BlockHeader::kMaxBytes + packed_bound(scratch_bound(checkpoint_bytes));
}

void BlockWriter::put_columns(ByteWriter& out) const {
  out.put_uint(palette_size_);
  for (uint32_t index = 0; index < palette_size_; ++index) out.put_uint(slots_[palette_slots_[index]].symbol);
  put_planes(out, symbols_.data(), events_, palette_size_ > 256 ? 2 : 1);

  uint64_t all_bits = 0;
  for (uint32_t index = 0; index < events_; ++index) all_bits |= deltas_[index];
  const auto planes = static_cast<unsigned>(std::bit_width(all_bits) + 7) / 8;
  out.put_uint(planes);
  put_planes(out, deltas_.data(), events_, planes);

  out.put_bytes(payloads_.written());
}

void BlockWriter::finish(BlockHeader header, Bytes checkpoint, MutableBytes scratch, ByteWriter& out) const {
  header.start = start_;
  header.end = time_;
  header.events = events_;

  void* state = scratch.data();
  size_t room = scratch.size();
  std::align(alignof(LZ4_stream_t), sizeof(LZ4_stream_t), state, room);
  ByteWriter columns(scratch.last(room - sizeof(LZ4_stream_t)));
  columns.put_text(as_text(checkpoint));
  put_columns(columns);
  put_chunk(out, ChunkKind::block, [&](ByteWriter& body) {
    header.write(body);
    // As `put_packed`, whose 16 KiB of state would be too much for a small thread's stack.
    body.put_uint(static_cast<uint8_t>(Codec::lz4));
    body.put_uint(columns.size());
    const int size = LZ4_compress_fast_extState(
        state, as_text(columns.written()).data(), reinterpret_cast<char*>(body.room().data()),
        static_cast<int>(columns.size()), static_cast<int>(std::min<size_t>(body.room().size(), INT32_MAX)), 1);
    body.claim(size > 0 ? static_cast<size_t>(size) : SIZE_MAX);
  });
}

}  // namespace kymo
