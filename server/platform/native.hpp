// The part of the platform interface that each system supplies in a header: the types that the other headers hold by
// value, and the functions that events call, which have to be inline.
#pragma once

#include <cstdint>

#include "common/base/time.hpp"

namespace kymo::server {

/// The core that the calling thread is on, or UINT32_MAX. It keeps errno.
inline uint32_t current_core();
/// The clock of `now()` as the program itself reads it, which a time namespace shifts.
inline Nanos read_program_clock();
/// The time since 1970.
inline Nanos read_unix_clock();

}  // namespace kymo::server

#if defined(__linux__)
#include "server/platform/linux/native.hpp"
#else
#error "Kymo's server has not been ported to this system"
#endif
