#include "server/platform/wakeup.hpp"

#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "server/platform/descriptors.hpp"
#include "server/platform/features.hpp"

namespace kymo::server {
namespace {

constexpr int kWakeupSignal = SIGSTKFLT;

}  // namespace

bool Wakeup::open() {
  if (!may_use(Feature::wakeup)) return true;
  sigset_t wakeup_signals;
  sigemptyset(&wakeup_signals);
  sigaddset(&wakeup_signals, kWakeupSignal);
  descriptor_ = move_high(signalfd(-1, &wakeup_signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (descriptor_ >= 0) thread_ = gettid();
  return descriptor_ >= 0;
}

void Wakeup::close() {
  thread_ = 0;
  close_descriptor(descriptor_);
}

void Wakeup::signal() {
  if (asleep_.exchange(false)) force_signal();
}

void Wakeup::force_signal() const {
  const int error = errno;
  if (const int thread = thread_; thread != 0 && may_use(Feature::wakeup))
    syscall(SYS_tgkill, getpid(), thread, kWakeupSignal);
  errno = error;
}

bool Wakeup::is_forbidden() const {
  return descriptor_ < 0 || (forbidden_in_program & set_of(Feature::wakeup)) != 0;
}

void Wakeup::acknowledge(bool was_signalled) {
  asleep_ = false;
  signalfd_siginfo signal{};
  [[maybe_unused]] const ssize_t size = was_signalled ? read(descriptor_, &signal, sizeof signal) : 0;
}

}  // namespace kymo::server
