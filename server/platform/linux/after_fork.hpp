// For the libraries beside libkymo.so, which cannot use its fork handlers.
#pragma once

#include <pthread.h>

namespace kymo::server {

/// Has `reset` called in each child that the process forks from now on.
inline void call_in_forked_children(void (*reset)()) {
  pthread_atfork(nullptr, nullptr, reset);
}

}  // namespace kymo::server
