// The loops over a block's planes (format.hpp). Each has a portable form, and one for AVX2 that gives the same bytes.
#pragma once

#include <optional>

#include "common/base/bytes.hpp"

namespace kymo {

enum class Vectors { none, avx2 };

/// The best that this processor has.
Vectors best_vectors();

/// The plane's usual value, if a sample of it shows that the sparse form pays. LZ4 is at its worst, in both size and
/// speed, on a plane that is mostly one value with others strewn in.
std::optional<uint8_t> usual_value_of(Bytes plane);

void put_sparse_plane(ByteWriter& out, Bytes plane, uint8_t usual, Vectors vectors = best_vectors());

/// Fills `plane`, or leaves `in` failed.
void get_sparse_plane(ByteReader& in, MutableBytes plane, Vectors vectors = best_vectors());

/// Writes the time after each step, and returns the sum of the steps.
uint64_t add_up(std::span<const uint16_t> steps, int64_t start, int64_t* times, Vectors vectors = best_vectors());

}  // namespace kymo
