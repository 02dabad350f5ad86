// What each fuzz target defines.
#pragma once

#include <vector>

#include "common/base/bytes.hpp"

namespace kymo::fuzz {

using Input = std::vector<uint8_t>;

/// Gives any bytes to the product. A fault is a crash, an exception, a sanitizer's report, or too much memory or time.
void take(Bytes input);

/// Valid inputs of a few kilobytes, to start from. The mutator understands a preamble with chunks after it.
std::vector<Input> seeds();

}  // namespace kymo::fuzz
