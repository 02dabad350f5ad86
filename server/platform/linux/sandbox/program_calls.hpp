// Makes the system calls that server/platform/linux/sandbox/wrapped_calls.cpp has caught, so that they do what they
// would without Kymo.
#pragma once

#include "server/platform/linux/raw_call.hpp"

namespace kymo::server {

/// Returns the kernel's result, and keeps errno.
long call_for_program(const ProgramCall& call);

}  // namespace kymo::server
