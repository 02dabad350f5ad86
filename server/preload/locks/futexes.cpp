// Stands in for the C library's `syscall`, through which Rust's locks, std::atomic::wait and their like use futexes. A
// futex has no holder, so only waits and wakes are recorded. The client tells idle waits from contention by the stack.
//
// This definition replaces the weak one of wrapped_calls.cpp, and passes every call on to that file's code.
#include <linux/futex.h>
#include <sys/syscall.h>

#include "server/platform/linux/sandbox/wrapped_calls.hpp"
#include "server/platform/linux/unwinding/unwinder.hpp"
#include "server/preload/locks/waits.hpp"
#include "server/preload/tracing/tracing.hpp"

#if defined(__x86_64__) || defined(__aarch64__)

namespace kymo::hooks {
namespace {

constinit kymo_site futex_kind{0, 0, 0, 0, "", "", "", "futex"};

Object futex_at(long address) {
  return {&futex_kind, reinterpret_cast<const void*>(address)};
}

/// Kymo's own futex calls bypass `syscall`, or are made under a lock that turns tracing off. That is not so in the
/// first release, a copy of which may serve the process. Nothing is recorded in a signal handler, since the event could
/// overwrite one that the handler has interrupted.
bool may_record_futex(const Registers& caller) {
  const Api* api = current_api();
  return api != nullptr && api->size > server::kFirstApiBytes && is_tracing() && is_outside_handlers(caller);
}

void notify_futex(const Object& futex, const Registers& caller) {
  if (may_have_waiters(futex) && may_record_futex(caller)) record_notify(futex);
}

/// The futex's word is never read here, so a bad address fails as it does without Kymo.
[[gnu::noinline]] long call_futex(long address, long operation, long value, long timeout, long other, long mask,
                                  Registers caller) {
  const auto call = [&] { return server::call_wrapped(SYS_futex, address, operation, value, timeout, other, mask); };
  switch (static_cast<int>(operation) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET: {
      if (!may_record_futex(caller)) return call();
      const Wait wait(futex_at(address), timeout != 0 ? KYMO_WAIT_TIMED : 0, caller);
      const long result = call();
      wait.end();
      return result;
    }
    case FUTEX_WAKE_OP: notify_futex(futex_at(other), caller); [[fallthrough]];
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE: notify_futex(futex_at(address), caller); return call();
    default: return call();
  }
}

}  // namespace

// On these architectures, variadic integers are passed as others are.
KYMO_HOOK long hook_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long hook_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_futex) return call_futex(a, b, c, d, e, f, KYMO_CALLER);
  return server::call_wrapped(number, a, b, c, d, e, f);
}

}  // namespace kymo::hooks

#endif
