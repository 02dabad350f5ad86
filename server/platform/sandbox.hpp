// Keeps the server within a sandbox that the program has inherited or sets up itself. On Linux, that means seccomp
// filters, namespaces and limits on locked memory. features.hpp says what the sandbox allows.
#pragma once

#include "server/platform/features.hpp"

namespace kymo::server {

/// Adds to `forbidden_in_program` if the calling thread has a filter that is not yet known. Calls must not
/// overlap.
void examine_unknown_filters();

/// Why a feature is forbidden, as the end of a sentence.
struct ForbiddenReason {
  explicit ForbiddenReason(Feature feature);
  char text[128] = {};
};

/// A system call that the program has asked for, and that one of Kymo's wrappers has caught.
struct ProgramCall;
/// Makes the call so that it does what it would without Kymo. Returns the kernel's result, and keeps errno.
long call_for_program(const ProgramCall& call);

/// Where only a plugin or a shared library links Kymo, the loader finds the C library's definitions before Kymo's
/// wrappers. This binds the names to the wrappers all the same. Call it from a constructor, in a module that is never
/// unloaded.
void bind_wrapped_calls();

}  // namespace kymo::server
