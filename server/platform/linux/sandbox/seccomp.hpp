// Finds out which features a seccomp filter forbids, before the server makes a call that would kill the program.
//
// A filter that the program installs through the C library is read as it is installed. Any other, such as a
// container's, cannot be read, so the calls are tried in a child process whose death does no harm. Callers take turns.
#pragma once

#include <linux/filter.h>

#include "server/platform/linux/sandbox/features.hpp"

namespace kymo::server {

/// With a null `filter`, it is the strict mode.
Features features_forbidden_by(const sock_fprog* filter);
/// Once a filter that was judged so has been installed.
void count_known_filter();

/// Adds to `forbidden_in_program` if the calling thread has a filter that is not yet known.
void examine_unknown_filters();

/// Why a feature is forbidden, as the end of a sentence.
struct ForbiddenReason {
  explicit ForbiddenReason(Feature feature);
  char text[128] = {};
};

}  // namespace kymo::server
