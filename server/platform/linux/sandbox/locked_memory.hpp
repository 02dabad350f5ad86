// mlockall, without Kymo's memory.
#pragma once

namespace kymo::server {

/// The kernel refuses MCL_CURRENT if the whole address space exceeds RLIMIT_MEMLOCK, and otherwise charges all of it.
/// This does as the kernel would if the mappings that common/base/mapping.hpp marks were not there. Returns 0 or a
/// negative errno.
long lock_programs_memory(int flags);

}  // namespace kymo::server
