// Waiting for a condition, and sleeping, in ways that are safe in a signal handler.
#pragma once

#include <atomic>
#include <cstdint>

#include "common/base/time.hpp"

namespace kymo::server {

/// Lets threads wait for a condition without a lock, so that they can wait with signals unblocked, or inside a signal
/// handler. It keeps errno.
class Notifier {
 public:
  void send();

  /// Returns false if `is_done()` is not true by the deadline.
  template <typename IsDone>
  bool wait_until(IsDone is_done, Nanos deadline = kEndOfTime) {
    for (;;) {
      const uint32_t seen = count_;
      if (is_done()) return true;
      if (now() >= deadline) return false;
      sleep(seen, deadline);
    }
  }

 private:
  void sleep(uint32_t seen, Nanos deadline);

  std::atomic<uint32_t> count_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;
};

/// Sleeps, with no system call but futex.
inline void nap(Nanos length) {
  Notifier().wait_until([] { return false; }, now() + length);
}

}  // namespace kymo::server
