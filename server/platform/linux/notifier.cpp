#include "server/platform/notifier.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace kymo::server {

void Notifier::send() {
  ++count_;
  if (sleepers_ != 0) syscall(SYS_futex, &count_, FUTEX_WAKE_PRIVATE, INT32_MAX, nullptr, nullptr, 0);
}

void Notifier::sleep(uint32_t seen, Nanos deadline) {
  const int error = errno;
  const timespec time_limit = to_timespec(std::clamp<Nanos>(deadline - now(), 0, kSecond));
  ++sleepers_;
  syscall(SYS_futex, &count_, FUTEX_WAIT_PRIVATE, seen, &time_limit, nullptr, 0);
  --sleepers_;
  errno = error;
}

}  // namespace kymo::server
