// Stands in for the few functions of the C library whose result Kymo's presence would change, or which change what Kymo
// may do: syscall, prctl, unshare, setns, capset and mlockall. The preloaded libraries have a copy too, since libkymo
// comes after the C library there.
//
// The exported definitions are weak, so a program may have its own.
#pragma once

namespace kymo::server {

/// Where only a plugin or a shared library links Kymo, the loader finds the C library's definitions first. This binds
/// the names to the wrappers all the same. Call it from a constructor, in a module that is never unloaded.
void bind_wrapped_calls();

}  // namespace kymo::server
