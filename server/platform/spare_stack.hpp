// Runs work that needs much stack on behalf of a thread of the program.
#pragma once

#include "common/base/plain.hpp"

namespace kymo::server {

/// Does the work on a stack of the library's own: a thread or a fiber may have only a few kilobytes left. There is one
/// such stack, so it needs a SignalGuard and the mutex of `Sites`. Without memory for it, the work is not done.
void on_spare_stack(Callback<> work);

}  // namespace kymo::server
