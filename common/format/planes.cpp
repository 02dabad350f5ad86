#include "common/format/planes.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "common/format/planes_avx2.hpp"

namespace kymo {
namespace {

constexpr size_t kWordBits = 64;

size_t words_for(size_t count) {
  return (count + kWordBits - 1) / kWordBits;
}

/// A bit for each of the 64 bytes that is not `usual`.
uint64_t mark_others(const uint8_t* bytes, uint8_t usual) {
  constexpr uint64_t kGatherLowBits = 0x0102040810204080;
  std::array<uint8_t, kWordBits> flags;
  for (size_t index = 0; index < kWordBits; ++index) flags[index] = bytes[index] != usual ? 1 : 0;
  uint64_t marks = 0;
  for (size_t index = 0; index < kWordBits; index += 8)
    marks |= load<uint64_t>(&flags[index]) * kGatherLowBits >> 56U << index;
  return marks;
}

}  // namespace

Vectors best_vectors() {
  return avx2::is_supported() ? Vectors::avx2 : Vectors::none;
}

std::optional<uint8_t> usual_value_of(Bytes plane) {
  constexpr size_t kSamples = 256;
  if (plane.size() < 4 * kSamples) return std::nullopt;
  std::array<uint16_t, UINT8_MAX + 1> counts{};
  // The strides are uneven, so that the sample cannot alias with a loop in the profiled program.
  for (uint32_t sample = 0; sample < kSamples; ++sample)
    ++counts[plane[uint64_t{sample * 0x9E3779B1U} * plane.size() >> 32U]];
  const auto* most = std::max_element(counts.begin(), counts.end());
  if (*most < kSamples * 2 / 5 || *most == kSamples) return std::nullopt;
  return static_cast<uint8_t>(most - counts.begin());
}

void put_sparse_plane(ByteWriter& out, Bytes plane, uint8_t usual, Vectors vectors) {
  out.put_uint(usual);
  uint8_t* const words = out.claim(words_for(plane.size()) * sizeof(uint64_t));
  uint8_t* const first = out.room().data();
  if (words == nullptr || out.room().size() < plane.size()) return static_cast<void>(out.claim(SIZE_MAX));
  uint8_t* next = first;
  std::array<uint8_t, kWordBits> tail;
  const size_t done = vectors == Vectors::avx2 ? avx2::pack_sparse(plane, usual, words, next) : 0;
  for (size_t start = done; start < plane.size(); start += kWordBits) {
    const uint8_t* bytes = &plane[start];
    if (plane.size() - start < kWordBits) {
      std::fill(std::copy(bytes, plane.data() + plane.size(), tail.begin()), tail.end(), usual);
      bytes = tail.data();
    }
    uint64_t marks = mark_others(bytes, usual);
    std::memcpy(words + start / 8, &marks, sizeof marks);
    for (; marks != 0; marks &= marks - 1) *next++ = bytes[std::countr_zero(marks)];
  }
  out.claim(static_cast<size_t>(next - first));
}

void get_sparse_plane(ByteReader& in, MutableBytes plane, Vectors vectors) {
  const auto usual = static_cast<uint8_t>(in.get_uint32(UINT8_MAX));
  const Bytes words = in.get_bytes(words_for(plane.size()) * sizeof(uint64_t));
  if (!in.ok()) return;
  const Bytes others = in.rest();
  size_t used = 0;
  const size_t done = vectors == Vectors::avx2 ? avx2::unpack_sparse(words.data(), others, usual, plane, used) : 0;
  std::fill(plane.data() + done, plane.data() + plane.size(), usual);
  for (size_t start = done; start < plane.size(); start += kWordBits) {
    uint64_t marks = load<uint64_t>(&words[start / 8]);
    const size_t left = plane.size() - start;
    if (left < kWordBits && marks >> left != 0) return static_cast<void>(in.fail());
    if (others.size() - used < kWordBits && others.size() - used < static_cast<size_t>(std::popcount(marks)))
      return static_cast<void>(in.fail());
    const uint8_t* const from = others.data();
    for (uint8_t* const to = &plane[start]; marks != 0; marks &= marks - 1) to[std::countr_zero(marks)] = from[used++];
  }
  in.get_bytes(used);
}

uint64_t add_up(std::span<const uint16_t> steps, int64_t start, int64_t* times, Vectors vectors) {
  const size_t done = vectors == Vectors::avx2 ? avx2::add_up(steps, start, times) : 0;
  int64_t time = done != 0 ? times[done - 1] : start;
#pragma GCC unroll 4
  for (size_t index = done; index < steps.size(); ++index) times[index] = time += steps[index];
  return static_cast<uint64_t>(time - start);
}

}  // namespace kymo
