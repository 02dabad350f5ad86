// Finds out which features a seccomp filter forbids, before the server makes a call that would kill the program.
//
// A filter that the program installs through the C library is read as it is installed. Any other, such as a
// container's, cannot be read, so the calls are tried in a child process whose death does no harm. Calls to these
// functions must not overlap.
#pragma once

#include <linux/filter.h>

#include "server/platform/sandbox.hpp"

namespace kymo::server {

/// The features that `filter` would forbid. A null `filter` stands for seccomp's strict mode.
Features features_forbidden_by(const sock_fprog* filter);
/// Call this once a filter that `features_forbidden_by` has judged is installed.
void count_known_filter();

}  // namespace kymo::server
