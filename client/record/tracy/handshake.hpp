// Connects to a program with Tracy's client, and finds out which version of the protocol it speaks.
#pragma once

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"
#include "common/base/time.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::record::tracy {

struct Greeted {
  File socket;  // non-blocking
  uint32_t protocol = 0;
};

/// Waits for up to `patience` for the program to listen. It is cancelled once the descriptor `cancel` is readable.
Result<Greeted> greet(const HostAndPort& address, Nanos patience, int cancel);

/// Sleeps, and returns false as soon as the descriptor `cancel` is readable.
bool sleep_unless_cancelled(Nanos length, int cancel);

}  // namespace kymo::record::tracy
