#include "common/format/observation.hpp"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <utility>

#include "common/format/chunk.hpp"

namespace kymo {

bool read_bits(std::string_view text, std::span<const char* const> words, uint32_t& bits) {
  uint32_t read = 0;
  for (bool has_more = text != "none"; has_more;) {
    const std::string_view word(text.data(), std::min(text.find(','), text.size()));
    const auto found = std::find(words.begin(), words.end(), word);
    if (found == words.end()) return false;
    read |= bit_of(found - words.begin());
    has_more = word.size() != text.size();
    text.remove_prefix(word.size() + (has_more ? 1 : 0));
  }
  bits = read;
  return true;
}

Observation Observation::read(ByteReader& in, Nanos previous, std::array<uint64_t, kMaxSampleDepth>& room) {
  Observation result{static_cast<Observed>(in.get_uint32(UINT8_MAX)),
                     in.get_time(previous),
                     in.get_uint32(),
                     in.get_uint32(),
                     in.get_uint32(kNoCore),
                     in.get_uint32(),
                     in.get_int(),
                     in.get_text()};
  const std::span<uint64_t> addresses(room.data(), in.get_uint32(kMaxSampleDepth));
  uint64_t last = 0;
  for (uint64_t& address : addresses) address = last += static_cast<uint64_t>(in.get_int());
  result.addresses = addresses;
  return result;
}

void observe_note(Observe observe, uint32_t code, const char* format, ...) {
  char text[400];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  observe({.kind = Observed::note, .time = now(), .code = code, .text = text});
}

void ObservationWriter::add(const Observation& observation) {
  constexpr size_t kFields = 9;
  const size_t bound = (kFields + observation.addresses.size()) * kMaxVarintBytes + observation.text.size();
  if (size_ >= 2 * kEnoughBytes || !bytes_.reserve(size_ + bound)) {
    ++dropped_;
    return;
  }
  ByteWriter out(bytes_.all().subspan(size_));
  observation.write(out, std::exchange(time_, observation.time));
  size_ += out.size();
}

size_t ObservationWriter::chunk_bound() const {
  return sizeof(ChunkHeader) + 2 * kMaxVarintBytes + packed_bound(size_);
}

void ObservationWriter::finish(uint64_t sequence, Nanos until, ByteWriter& out) {
  put_chunk(out, ChunkKind::observations, [&](ByteWriter& body) {
    body.put_uint(sequence);
    body.put_int(until);
    put_packed(body, {bytes_.data(), size_});
  });
  size_ = 0;
  const Nanos last = std::exchange(time_, 0);
  if (dropped_ != 0) add({.kind = Observed::lost, .time = last, .number = std::exchange(dropped_, 0)});
}

}  // namespace kymo
