// Lets a preloaded library choose the environment of each program that its process runs. exec_hooks.cpp hooks the exec
// and spawn functions, and the library that links it defines the three functions below.
#pragma once

#include "common/base/plain.hpp"

namespace kymo::server {

/// Called before a hook reads `environ`.
void prepare_for_exec();

/// Calls `run` once, with `environment` itself or with a changed copy. With `searches_path`, the program is looked for
/// as execvp does. It may use only the stack, because a child of vfork may call it.
void with_child_environment(const char* program, bool searches_path, char* const* environment,
                            Callback<char* const*> run);

/// Whether `environ` may be replaced during `system` and `popen`, which take no environment. No other thread must see
/// it.
bool may_replace_environ();

}  // namespace kymo::server
