#include "server/platform/resume_alarm.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/time.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/features.hpp"

namespace kymo::server {

void ResumeAlarm::open() {
  if (!may_use(Feature::timerfd)) return;
  descriptor_ = move_high(timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK));
  const itimerspec never{{}, to_timespec(kEndOfTime)};
  if (descriptor_ >= 0 &&
      timerfd_settime(descriptor_, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, nullptr) != 0)
    close();
}

void ResumeAlarm::close() {
  close_descriptor(descriptor_);
}

bool ResumeAlarm::acknowledge() {
  uint64_t expirations = 0;
  if (read(descriptor_, &expirations, sizeof expirations) >= 0 || errno == ECANCELED) return true;
  // Any other error means that the program has closed the descriptor, which would then always be ready.
  if (errno != EAGAIN) descriptor_ = -1;
  return false;
}

}  // namespace kymo::server
