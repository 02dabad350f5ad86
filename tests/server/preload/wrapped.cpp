// A program that records a wait itself, on a mutex that --locks sees too.
#include <kymo/locks.hpp>

#include "scenarios.hpp"

namespace {

const unmodified::Scenario wrapped("wrapped", [](int64_t) {
  kymo::Mutex mutex{"wrapped"};
  mutex.lock();
  unmodified::wake_after(
      50, [&] { const std::lock_guard lock(mutex); }, [&] { mutex.unlock(); });
});

}  // namespace
