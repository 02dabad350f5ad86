#include "server/platform/linux/wakeup.hpp"

#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "server/platform/linux/descriptors.hpp"
#include "server/platform/linux/system.hpp"

namespace kymo::server {
namespace {

constexpr int kBell = SIGSTKFLT;

}  // namespace

bool Doorbell::open() {
  if (!may_use(Feature::doorbell)) return true;
  sigset_t bell;
  sigemptyset(&bell);
  sigaddset(&bell, kBell);
  descriptor_ = move_high(signalfd(-1, &bell, SFD_CLOEXEC | SFD_NONBLOCK));
  if (descriptor_ >= 0) thread_ = gettid();
  return descriptor_ >= 0;
}

void Doorbell::close() {
  thread_ = 0;
  close_descriptor(descriptor_);
}

void Doorbell::ring() {
  if (asleep_.exchange(false)) insist();
}

void Doorbell::insist() const {
  const int error = errno;
  if (const int thread = thread_; thread != 0 && may_use(Feature::doorbell))
    syscall(SYS_tgkill, getpid(), thread, kBell);
  errno = error;
}

bool Doorbell::is_out_of_order() const {
  return descriptor_ < 0 || (forbidden_in_program & set_of(Feature::doorbell)) != 0;
}

void Doorbell::answer(bool rung) {
  asleep_ = false;
  signalfd_siginfo ring{};
  [[maybe_unused]] const ssize_t size = rung ? read(descriptor_, &ring, sizeof ring) : 0;
}

}  // namespace kymo::server
