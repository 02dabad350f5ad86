// Kymo has three kinds of error. Bad data is counted as a Problem, a failed operation returns a Status, and a bug stops
// the client at an assertion. `assert` runs in the tests' checked build. KYMO_CHECK runs in every build, and is for
// conditions whose failure would read or write the wrong memory. The server has neither, since it must never stop the
// program.
#pragma once

#include <cassert>

namespace kymo {

/// Prints the condition and its source location, and aborts.
[[noreturn, gnu::cold]] void fail_check(const char* condition, const char* file, int line);

}  // namespace kymo

#define KYMO_CHECK(condition) ((condition) ? static_cast<void>(0) : ::kymo::fail_check(#condition, __FILE__, __LINE__))
