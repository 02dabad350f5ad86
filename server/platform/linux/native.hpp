// Linux's side of server/platform/native.hpp.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

#include "common/base/time.hpp"

namespace kymo::server {

using NativeSignalSet = sigset_t;
using NativeThread = pthread_t;
using NativeThreadKey = pthread_key_t;
using NativeNetworkAddress = sockaddr_storage;
using NativeLocalAddress = sockaddr_un;

struct NativeOnceFlag {
  pthread_once_t state = PTHREAD_ONCE_INIT;
};

inline uint32_t current_core() {
  const int error = errno;
  const auto core = static_cast<uint32_t>(sched_getcpu());
  errno = error;
  return core;
}

inline Nanos read_program_clock() {
  return read_clock(CLOCK_MONOTONIC_RAW);
}

inline Nanos read_unix_clock() {
  return read_clock(CLOCK_REALTIME);
}

}  // namespace kymo::server
