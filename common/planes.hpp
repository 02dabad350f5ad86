// The sparse form of a byte plane (format.hpp). LZ4 is at its worst, in both size and speed, on a plane that is mostly
// one value with others strewn in.
#pragma once

#include <optional>

#include "common/bytes.hpp"

namespace kymo {

/// The plane's usual value, if a sample of it shows that the sparse form pays.
std::optional<uint8_t> usual_value_of(Bytes plane);

void put_sparse_plane(ByteWriter& out, Bytes plane, uint8_t usual);

/// Fills `plane`, or leaves `in` failed.
void get_sparse_plane(ByteReader& in, MutableBytes plane);

}  // namespace kymo
