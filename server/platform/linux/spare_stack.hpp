#pragma once

#include "common/base/plain.hpp"

namespace kymo::server {

/// Does the work on a stack of the library's own: a thread or a fiber may have only a few kilobytes left. There is one
/// such stack, so it needs a Discretion and the lock of the sites. Without memory for it, the work is not done.
void on_spare_stack(Callback<> work);

}  // namespace kymo::server
