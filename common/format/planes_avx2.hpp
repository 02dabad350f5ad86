// The AVX2 forms of the loops in planes.cpp. Each function processes a prefix of its input in whole vectors, and
// returns the number of elements done. The caller finishes the rest.
#pragma once

#include "common/base/bytes.hpp"

namespace kymo::avx2 {

bool is_supported();

/// `others` has room for the whole plane, and is moved past what has been written.
size_t pack_sparse(Bytes plane, uint8_t usual, uint8_t* words, uint8_t*& others);

/// `used` counts the `others` that have been read.
size_t unpack_sparse(const uint8_t* words, Bytes others, uint8_t usual, MutableBytes plane, size_t& used);

size_t add_up(std::span<const uint16_t> steps, int64_t start, int64_t* times);

}  // namespace kymo::avx2
