#include "common/format/planes_avx2.hpp"

#if defined(__x86_64__)

#include <immintrin.h>

#include <array>
#include <bit>

// NOLINTBEGIN(portability-simd-intrinsics): planes.cpp has the portable form
namespace kymo::avx2 {
namespace {

/// For each byte of the bitmap, the shuffle that gathers the exceptions out of eight bytes, or that spreads them out
/// again.
constexpr std::array<uint64_t, 256> shuffles(bool gathers) {
  std::array<uint64_t, 256> table{};
  for (unsigned marks = 0; marks < table.size(); ++marks) {
    // An index of 0x80 gives a zero byte.
    std::array<uint8_t, 8> indices{0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80};
    for (uint8_t index = 0, rank = 0; index < 8; ++index) {
      if ((marks >> index & 1U) == 0) continue;
      indices[gathers ? rank : index] = gathers ? index : rank;
      ++rank;
    }
    table[marks] = std::bit_cast<uint64_t>(indices);
  }
  return table;
}

constexpr std::array<uint64_t, 256> kGathers = shuffles(true);
constexpr std::array<uint64_t, 256> kSpreads = shuffles(false);

[[gnu::target("avx2")]] uint64_t shuffle(uint64_t bytes, uint64_t indices) {
  return static_cast<uint64_t>(_mm_cvtsi128_si64(_mm_shuffle_epi8(_mm_cvtsi64_si128(static_cast<int64_t>(bytes)),
                                                                  _mm_cvtsi64_si128(static_cast<int64_t>(indices)))));
}

}  // namespace

bool is_supported() {
  __builtin_cpu_init();  // this may be before any constructor
  return __builtin_cpu_supports("avx2") != 0;
}

[[gnu::target("avx2,popcnt")]] size_t pack_sparse(Bytes plane, uint8_t usual, uint8_t* words, uint8_t*& others) {
  const __m256i usuals = _mm256_set1_epi8(static_cast<char>(usual));
  const size_t size = plane.size() / 64 * 64;
  uint8_t* next = others;
  for (size_t start = 0; start < size; start += sizeof usuals) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&plane[start]));
    const uint32_t marks = ~static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, usuals)));
    store(words + start / 8, marks);
    for (size_t index = 0; index < sizeof usuals; index += 8) {
      const uint32_t eight = marks >> index & 0xffU;
      store(next, shuffle(load<uint64_t>(&plane[start + index]), kGathers[eight]));
      next += __builtin_popcount(eight);
    }
  }
  others = next;
  return size;
}

[[gnu::target("avx2,popcnt")]] size_t unpack_sparse(const uint8_t* words, Bytes others, uint8_t usual,
                                                    MutableBytes plane, size_t& used) {
  const uint64_t usuals = usual * uint64_t{0x0101010101010101};
  size_t next = used;
  size_t start = 0;
  for (; plane.size() - start >= 64 && others.size() - next >= 64; start += 64) {
    for (size_t index = start; index < start + 64; index += 8) {
      const uint8_t eight = words[index / 8];
      store(&plane[index], shuffle(load<uint64_t>(&others[next]) ^ usuals, kSpreads[eight]) ^ usuals);
      next += static_cast<size_t>(__builtin_popcount(eight));
    }
  }
  used = next;
  return start;
}

[[gnu::target("avx2")]] size_t add_up(std::span<const uint16_t> steps, int64_t start, int64_t* times) {
  const size_t size = steps.size() / 8 * 8;
  __m256i base = _mm256_set1_epi64x(start);
  for (size_t index = 0; index < size; index += 8) {
    // The sums within each half come first, which wait for no earlier step.
    __m256i sums = _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(&steps[index])));
    sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
    sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
    const __m128i early = _mm256_castsi256_si128(sums);
    const __m256i late =
        _mm256_cvtepu32_epi64(_mm_add_epi32(_mm256_extracti128_si256(sums, 1), _mm_shuffle_epi32(early, 0xff)));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(times + index),
                        _mm256_add_epi64(base, _mm256_cvtepu32_epi64(early)));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(times + index + 4), _mm256_add_epi64(base, late));
    base = _mm256_add_epi64(base, _mm256_permute4x64_epi64(late, 0xff));
  }
  return size;
}

}  // namespace kymo::avx2
// NOLINTEND(portability-simd-intrinsics)

#else

namespace kymo::avx2 {

bool is_supported() {
  return false;
}
size_t pack_sparse(Bytes /*plane*/, uint8_t /*usual*/, uint8_t* /*words*/, uint8_t*& /*others*/) {
  return 0;
}
size_t unpack_sparse(const uint8_t* /*words*/, Bytes /*others*/, uint8_t /*usual*/, MutableBytes /*plane*/,
                     size_t& /*used*/) {
  return 0;
}
size_t add_up(std::span<const uint16_t> /*steps*/, int64_t /*start*/, int64_t* /*times*/) {
  return 0;
}

}  // namespace kymo::avx2

#endif
