// Valid streams and captures, from which the fuzzers start.
#pragma once

#include "tests/fuzz/target.hpp"

namespace kymo::fuzz {

/// Together, these streams have every kind of chunk, event and observation that a server or a watcher sends.
std::vector<Input> valid_streams();

/// The stream as a client records it. It has a manifest half way too, so that its trees have parents.
Input recorded(Bytes stream);

}  // namespace kymo::fuzz
