#include "common/format/block_writer.hpp"

#include <lz4.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "common/format/planes.hpp"

namespace kymo {
namespace {

void cut_plane(const uint16_t* __restrict values, unsigned plane, MutableBytes bytes) {
  uint8_t* __restrict to = bytes.data();
  const size_t count = bytes.size();
  if (plane == 0) {
    for (size_t index = 0; index < count; ++index) to[index] = static_cast<uint8_t>(values[index]);
  } else {
    for (size_t index = 0; index < count; ++index) to[index] = static_cast<uint8_t>(values[index] >> 8U);
  }
}

/// Hashes a text. Only the high bits of the result are well mixed.
uint64_t hash_of(std::string_view text) {
  const auto mix = [](uint64_t hash, uint64_t word) { return (std::rotl(hash, 29) ^ word) * 0x9E3779B97F4A7C15U; };
  const Bytes bytes = as_bytes(text);
  uint64_t hash = bytes.size();
  if (bytes.size() < sizeof hash) {
    for (const uint8_t byte : bytes) hash = hash << 8U | byte;
    return mix(0, hash);
  }
  const size_t last = bytes.size() - sizeof hash;
  for (size_t offset = 0; offset < last; offset += sizeof hash) hash = mix(hash, load<uint64_t>(&bytes[offset]));
  return mix(hash, load<uint64_t>(&bytes[last]));
}

/// Writes a byte plane, in the sparse form if that pays. Returns whether the sparse form was used.
bool put_plane(ByteWriter& out, Bytes plane) {
  const std::optional<uint8_t> usual = usual_value_of(plane);
  usual ? put_sparse_plane(out, plane, *usual) : out.put_bytes(plane);
  return usual.has_value();
}

}  // namespace

void BlockWriter::reset(Nanos start) {
  for (uint32_t index = 0; index < palette_size_; ++index) slots_[palette_slots_[index]].symbol = 0;
  palette_size_ = events_ = long_step_count_ = 0;
  if (text_count_ != 0) text_slots_ = {};
  address_ = counter_count_ = text_count_ = cell_count_ = 0;
  start_ = time_ = start;
  payloads_ = ByteWriter(payload_bytes_);
}

void BlockWriter::add(Symbol symbol, Nanos time, int64_t number, std::string_view text) {
  add(symbol, time);
  if (is_attribute(kind_of(symbol))) return add_attribute(symbol, number, text);
  if (has_address(symbol)) {
    const auto address = static_cast<uint64_t>(number);
    number = static_cast<int64_t>(address - std::exchange(address_, address));
  }
  if (is_stepped(symbol) || kind_of(symbol) == EventKind::counter_real) {
    const auto before = static_cast<uint64_t>(set_counter(symbol, number));
    if (is_stepped(symbol)) number = static_cast<int64_t>(static_cast<uint64_t>(number) - before);
  }
  if ((symbol & kHasNumber) != 0) payloads_.put_int(number);
  if ((symbol & kHasText) != 0) may_repeat(symbol) ? put_repeatable(text) : payloads_.put_text(text);
}

void BlockWriter::add_attribute(Symbol symbol, int64_t number, std::string_view text) {
  const uint16_t index = symbols_[events_ - 1];
  Column& column = columns_[index];
  const size_t offset = payloads_.size();
  if (is_stepped(symbol)) {
    const auto before = static_cast<uint64_t>(std::exchange(column.last, number));
    payloads_.put_int(static_cast<int64_t>(static_cast<uint64_t>(number) - before));
  } else {
    put_repeatable(text);
  }
  const auto size = static_cast<uint16_t>(payloads_.size() - offset);
  column.bytes += size;
  cells_[cell_count_++] = {static_cast<uint16_t>(offset), size, index};
}

void BlockWriter::put_payloads(ByteWriter& out) {
  for (uint32_t index = 0; cell_count_ != 0 && index < palette_size_; ++index) {
    if (!is_attribute(kind_of(slots_[palette_slots_[index]].symbol))) continue;
    out.put_uint(columns_[index].bytes);
    out.claim(std::exchange(columns_[index].bytes, static_cast<uint32_t>(out.size())));
  }
  if (!out.ok()) return;
  uint8_t* const start = out.written().data();
  size_t done = 0;
  for (const Cell& cell : std::span(cells_).first(cell_count_)) {
    if (cell.offset != done) out.put_bytes(payloads_.written().subspan(done, cell.offset - done));
    uint32_t& position = columns_[cell.column].bytes;
    // Most cells have one byte.
    start[position] = payload_bytes_[cell.offset];
    if (cell.size != 1) std::copy_n(&payload_bytes_[cell.offset], cell.size, start + position);
    position += cell.size;
    done = size_t{cell.offset} + cell.size;
  }
  out.put_bytes(payloads_.written().subspan(done));
}

int64_t BlockWriter::set_counter(Symbol symbol, int64_t number) {
  Slot& slot = slots_[palette_slots_[symbols_[events_ - 1]]];
  if (slot.counter == 0) {
    counters_[counter_count_] = {};
    slot.counter = ++counter_count_;
  }
  return std::exchange(counters_[slot.counter - 1], {symbol, time_, number}).number;
}

void BlockWriter::put_repeatable(std::string_view text) {
  static_assert(kPayloadTarget < UINT16_MAX);
  TextSlot* slot = nullptr;
  if (text.size() <= kMaxRepeatedBytes) {
    for (size_t bucket = hash_of(text) >> (64 - kTextSlotBits);
         (slot = &text_slots_[bucket % text_slots_.size()])->offset != 0; ++bucket) {
      if (as_text({&payload_bytes_[slot->offset], slot->size}) == text)
        return payloads_.put_uint(2U * slot->number + 1);
    }
  }
  payloads_.put_uint(2 * text.size());
  // Half of the slots stay free, so that a search ends soon.
  if (slot != nullptr && text_count_ < text_slots_.size() / 2 && payloads_.size() < kPayloadTarget)
    *slot = {static_cast<uint16_t>(payloads_.size()), static_cast<uint16_t>(text.size()), text_count_};
  payloads_.put_bytes(as_bytes(text));
  ++text_count_;
}

uint16_t BlockWriter::probe(Symbol symbol, uint32_t slot) {
  while (slots_[slot].symbol != symbol && slots_[slot].symbol != 0) slot = (slot + 1) % (1U << kSlotBits);
  if (slots_[slot].symbol == 0) {
    slots_[slot] = {symbol, static_cast<uint16_t>(palette_size_), 0};
    if (is_attribute(kind_of(symbol))) columns_[palette_size_] = {};
    palette_slots_[palette_size_++] = static_cast<uint16_t>(slot);
  }
  return slots_[slot].index;
}

size_t BlockWriter::scratch_bound(size_t checkpoint_bytes) {
  // Per event: its symbol in the palette, its bytes in the planes, its bits in the bitmaps of sparse planes, the
  // plane that is being made, and the size of its attribute's column.
  constexpr size_t kMostBytesAnEvent = 5 + sizeof(uint16_t) + sizeof(uint64_t) + 2 + 1 + 2;
  return checkpoint_bytes + 3 * kMaxVarintBytes + kMaxBlockEvents * kMostBytesAnEvent + kPayloadBytes +
         sizeof(LZ4_stream_t) + alignof(LZ4_stream_t);
}

size_t BlockWriter::chunk_bound(size_t checkpoint_bytes) {
  return sizeof(ChunkHeader) + BlockHeader::kMaxBytes + packed_bound(scratch_bound(checkpoint_bytes));
}

uint32_t BlockWriter::put_symbols(ByteWriter& out, MutableBytes plane) const {
  out.put_uint(palette_size_);
  for (uint32_t index = 0; index < palette_size_; ++index) out.put_uint(slots_[palette_slots_[index]].symbol);
  cut_plane(symbols_.data(), 0, plane);
  const uint32_t flags = put_plane(out, plane) ? kBlockSparseSymbols : 0;
  if (palette_size_ > 256) {
    cut_plane(symbols_.data(), 1, plane);
    out.put_bytes(plane);
  }
  return flags;
}

uint32_t BlockWriter::put_times(ByteWriter& out, MutableBytes plane) const {
  const std::span long_steps(long_steps_.data(), long_step_count_);
  uint16_t low_bits = 0;
  for (const uint16_t step : std::span(short_steps_).first(events_)) low_bits |= step;
  uint64_t all_bits = low_bits;
  for (const uint64_t step : long_steps) all_bits |= step;
  const auto planes = static_cast<unsigned>(std::bit_width(all_bits) + 7) / 8;
  out.put_uint(planes);
  uint32_t flags = 0;
  for (unsigned byte = 0; byte < planes; ++byte) {
    if (byte < sizeof(uint16_t)) {
      cut_plane(short_steps_.data(), byte, plane);
    } else {
      std::fill(plane.begin(), plane.end(), 0);
      for (const uint64_t step : long_steps) plane[step & UINT16_MAX] = static_cast<uint8_t>(step >> (8 * byte));
    }
    if (put_plane(out, plane)) flags |= kBlockSparseTimes << byte;
  }
  return flags;
}

void BlockWriter::finish(BlockHeader header, Bytes checkpoint, MutableBytes scratch, ByteWriter& out) {
  header.start = start_;
  header.end = time_;
  header.events = events_;

  void* state = scratch.data();
  size_t room = scratch.size();
  std::align(alignof(LZ4_stream_t), sizeof(LZ4_stream_t), state, room);
  const MutableBytes rest = scratch.last(room - sizeof(LZ4_stream_t));
  const MutableBytes plane = rest.first(events_);
  ByteWriter columns(rest.subspan(events_));
  columns.put_text(as_text(checkpoint));
  header.flags |= put_symbols(columns, plane);
  header.flags |= put_times(columns, plane);
  put_payloads(columns);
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
