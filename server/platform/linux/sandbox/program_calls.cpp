// Makes the system calls that wrapped_calls.cpp has caught, so that they do what they would without Kymo.
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/syscall.h>

#include "server/platform/linux/raw_call.hpp"
#include "server/platform/linux/sandbox/locked_memory.hpp"
#include "server/platform/linux/sandbox/sandboxing.hpp"
#include "server/platform/linux/sandbox/seccomp.hpp"
#include "server/platform/notifier.hpp"
#include "server/platform/sandbox.hpp"
#include "server/platform/signals.hpp"
#include "server/platform/threads.hpp"

namespace kymo::server {
namespace {

/// `filter` is null for the strict mode.
long install(const sock_fprog* filter, bool is_for_all_threads, const ProgramCall& call) {
  long result = 0;
  around_new_filter(features_forbidden_by(filter), is_for_all_threads, [&] { result = call(); });
  if (result >= 0) count_known_filter();
  return result;
}

long call_seccomp(const ProgramCall& call) {
  const bool is_prctl = call.number == SYS_prctl;
  const auto mode = static_cast<uint32_t>(call.arguments[is_prctl ? 1 : 0]);
  const auto flags = is_prctl ? 0 : static_cast<uint32_t>(call.arguments[1]);
  const auto* filter = reinterpret_cast<const sock_fprog*>(call.arguments[2]);
  // libseccomp learns what the kernel has by asking for a null filter, and for the strict mode with a flag.
  if (mode == (is_prctl ? SECCOMP_MODE_STRICT : SECCOMP_SET_MODE_STRICT) && flags == 0)
    return install(nullptr, false, call);
  if (mode == (is_prctl ? SECCOMP_MODE_FILTER : SECCOMP_SET_MODE_FILTER) && filter != nullptr &&
      filter->filter != nullptr && filter->len != 0)
    return install(filter, (flags & SECCOMP_FILTER_FLAG_TSYNC) != 0, call);
  return call();
}

/// A process with several threads can neither make nor enter a user namespace, nor enter a mount or time namespace. So
/// if the call fails, it is tried again while the server's thread is ended. Its descriptors wait in a Handover
/// meanwhile.
long change_namespace(const ProgramCall& call) {
  constexpr long kNeedOneThread = CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM;
  const auto attempt = [&] {
    const long result = call();
    if (result == 0 && call.number == SYS_setns && may_use(Feature::reading_files)) follow_time_namespace();
    return result;
  };
  long result = attempt();
  const auto may_be_our_fault = [&] { return result == -EINVAL || result == -EUSERS; };
  if (!may_be_our_fault() || (call.number == SYS_unshare && (call.arguments[0] & kNeedOneThread) == 0)) return result;
  without_server_thread(WhenBusy::stop, [&] {
    // The kernel counts a thread until just after it has given up the thread's id.
    constexpr int kTries = 4;
    result = attempt();
    for (int tries = 1; tries < kTries && may_be_our_fault(); ++tries) {
      nap(kMillisecond);
      result = attempt();
    }
  });
  return result;
}

/// Capabilities are a thread's own, and glibc aborts if a later setgid works on one thread and fails on another. So the
/// server gets a new thread, with the main thread's capabilities.
long set_capabilities(const ProgramCall& call) {
  const long result = call();
  if (result == 0 && is_main_thread()) without_server_thread(WhenBusy::give_up, [] {});
  return result;
}

long dispatch(const ProgramCall& call) {
  switch (call.number) {
    case SYS_seccomp:
    case SYS_prctl: return call_seccomp(call);
    case SYS_unshare:
    case SYS_setns: return change_namespace(call);
    case SYS_capset: return set_capabilities(call);
    case SYS_mlockall: {
      const SignalGuard signal_guard;  // reading a file must not make it a cancellation point
      return lock_programs_memory(static_cast<int>(call.arguments[0]));
    }
    default: return call();
  }
}

}  // namespace

long call_for_program(const ProgramCall& call) {
  // A call comes here twice if both a preloaded library and libkymo have caught it.
  static constinit thread_local bool is_inside __attribute__((tls_model("initial-exec"))) = false;
  if (!may_use(Feature::recording) || server_thread_id != 0 || is_inside) return call();
  const int error = errno;
  is_inside = true;
  const long result = dispatch(call);
  is_inside = false;
  errno = error;
  return result;
}

}  // namespace kymo::server
