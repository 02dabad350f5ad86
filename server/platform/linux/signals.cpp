#include "server/platform/signals.hpp"

#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <initializer_list>

namespace kymo::server {

SignalGuard::SignalGuard() : errno_(errno) {
  sigset_t deferred;
  sigfillset(&deferred);
  // The kernel kills a process that has one of these blocked when it is due.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&deferred, fault);
  if (has_blocked_signals_) pthread_sigmask(SIG_BLOCK, &deferred, &signals_);
  // An asynchronous cancellation that is on its way would ignore the cancel state, so the type is set too.
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &cancel_type_);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

SignalGuard::~SignalGuard() {
  pthread_setcancelstate(cancel_state_, nullptr);
  pthread_setcanceltype(cancel_type_, nullptr);
  errno = errno_;
  if (has_blocked_signals_) pthread_sigmask(SIG_SETMASK, &signals_, nullptr);
}

WriteSignalGuard::WriteSignalGuard() {
  if (may_use(Feature::warnings)) sigpending(&were_pending_);
}

WriteSignalGuard::~WriteSignalGuard() {
  if (!may_use(Feature::warnings)) return;
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (sigismember(&were_pending_, signal) == 1) continue;
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, signal);
    const timespec at_once{};
    sigtimedwait(&raised, nullptr, &at_once);
  }
}

void block_signals_for_good() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace kymo::server
