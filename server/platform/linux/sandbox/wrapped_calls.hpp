// For a library that defines `syscall` itself, in place of the weak definition in wrapped_calls.cpp.
#pragma once

namespace kymo::server {

/// Does what the weak `syscall` does: lets the server see the calls that concern it, and passes each call on to the
/// next definition. It exists on x86-64 and AArch64.
long call_wrapped(long number, long a, long b, long c, long d, long e, long f);

}  // namespace kymo::server
