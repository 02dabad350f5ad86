#include "server/platform/notifier.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "server/platform/linux/raw_call.hpp"

namespace kymo::server {

// These calls bypass `syscall`, where libkymo-locks.so would record them in the middle of another event.

void Notifier::send() {
  ++count_;
  if (sleepers_ != 0) raw_call(SYS_futex, {reinterpret_cast<long>(&count_), FUTEX_WAKE_PRIVATE, INT32_MAX});
}

void Notifier::sleep(uint32_t seen, Nanos deadline) {
  const int error = errno;
  const timespec time_limit = to_timespec(std::clamp<Nanos>(deadline - now(), 0, kSecond));
  ++sleepers_;
  raw_call(SYS_futex, {reinterpret_cast<long>(&count_), FUTEX_WAIT_PRIVATE, static_cast<long>(seen),
                       reinterpret_cast<long>(&time_limit)});
  --sleepers_;
  errno = error;
}

}  // namespace kymo::server
