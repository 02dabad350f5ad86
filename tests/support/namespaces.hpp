// Tests name what any layer of the client defines without a prefix.
#pragma once

#include "client/namespaces.hpp"

namespace kymo::test {
using namespace viewer;
}  // namespace kymo::test

namespace kymo::bench {
using namespace viewer;
}  // namespace kymo::bench

namespace kymo::fuzz {
using namespace viewer;
}  // namespace kymo::fuzz
