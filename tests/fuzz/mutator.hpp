// Changes to streams and captures that get past the checksums, the compression and the offsets of the index.
#pragma once

#include "tests/fuzz/target.hpp"

namespace kymo::fuzz {

/// Changes the first `size` bytes in place, and returns their new count, which is at most `most`.
using MutateBytes = size_t (*)(uint8_t* data, size_t size, size_t most);

/// Changes one chunk, unpacked, or the order of the chunks. It is then packed and sealed again, and the index and the
/// footers follow what has moved. Now and then it damages the plain bytes instead. `mutate_bytes` may be null.
Input mutate(Bytes input, unsigned seed, MutateBytes mutate_bytes);

/// Returns `one` with a few chunks from `other`.
Input cross(Bytes one, Bytes other, unsigned seed);

}  // namespace kymo::fuzz
