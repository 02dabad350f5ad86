// Tests whether a seccomp filter allows some system calls, without risking this process.
#pragma once

#include "client/namespaces.hpp"
#include "common/base/plain.hpp"

namespace kymo::record {

/// Whether this process, or a child of it, can make some system calls without being killed by a seccomp filter. Under a
/// filter, `calls` is run in a forked child, so it must be safe there.
bool survives_seccomp(Callback<> calls);

}  // namespace kymo::record
