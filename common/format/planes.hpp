// The loops over a block's byte planes (format.hpp). A plane that is dominated by one value is stored in sparse form: a
// bitmap and a list of exceptions. Where the processor has AVX2, vector code does the bulk of each loop. The portable
// code gives the same bytes, and finishes what the vector code leaves.
#pragma once

#include <optional>

#include "common/base/bytes.hpp"

namespace kymo {

enum class Vectors { none, avx2 };

/// The best vector instructions that this processor has.
Vectors best_vectors();

/// The plane's usual value, if a sample of it shows that the sparse form pays. LZ4 is at its worst, in both size and
/// speed, on a plane that is mostly one value with others strewn in: it finds many short matches there, which save
/// little.
std::optional<uint8_t> usual_value_of(Bytes plane);

void put_sparse_plane(ByteWriter& out, Bytes plane, uint8_t usual, Vectors vectors = best_vectors());

/// Fills `plane`, or leaves `in` failed.
void get_sparse_plane(ByteReader& in, MutableBytes plane, Vectors vectors = best_vectors());

/// Writes the time after each step, and returns the sum of the steps.
uint64_t add_up(std::span<const uint16_t> steps, int64_t start, int64_t* times, Vectors vectors = best_vectors());

}  // namespace kymo
