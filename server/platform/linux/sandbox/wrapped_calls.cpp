// Stands in for the few functions of the C library whose result Kymo's presence would change, or which change what Kymo
// may do. The preloaded libraries have a copy too, since libkymo comes after the C library there.
//
// The definitions are weak, so a program may have its own.
#include <dlfcn.h>
#include <linux/prctl.h>
#include <sys/syscall.h>

#include "server/api/api.hpp"

#if defined(__x86_64__) || defined(__aarch64__)

// A static program has no other definitions, and should not get the loader for this.
#pragma weak dlsym
#pragma weak dlerror

#define KYMO_WRAPPER extern "C" __attribute__((weak, visibility("default"), no_instrument_function))

// On these architectures, variadic integers are passed as others are.
KYMO_WRAPPER long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
KYMO_WRAPPER int wrap_prctl(int option, long a, long b, long c, long d) __asm__("prctl");
KYMO_WRAPPER int wrap_unshare(int flags) __asm__("unshare");
KYMO_WRAPPER int wrap_setns(int descriptor, int type) __asm__("setns");
KYMO_WRAPPER int wrap_capset(void* header, const void* data) __asm__("capset");
KYMO_WRAPPER int wrap_mlockall(int flags) __asm__("mlockall");

namespace {

using namespace kymo::server;

// Another library may stand in for these two as well.
constinit std::atomic<decltype(&wrap_syscall)> next_syscall = nullptr;
constinit std::atomic<decltype(&wrap_prctl)> next_prctl = nullptr;

/// The look-up is not left to the first call, which may come from inside an allocator that the loader would call again.
__attribute__((constructor(101))) void find_next_definitions() {
  if (&dlsym == nullptr || &dlerror == nullptr) return;
  const int error = errno;
  next_syscall = reinterpret_cast<decltype(&wrap_syscall)>(dlsym(RTLD_NEXT, "syscall"));
  next_prctl = reinterpret_cast<decltype(&wrap_prctl)>(dlsym(RTLD_NEXT, "prctl"));
  if (next_syscall == nullptr || next_prctl == nullptr)
    dlerror();  // or the program would take that for its own failure
  errno = error;
}

long with_errno(long result) {
  constexpr long kLargestErrno = 4095;
  if (result >= 0 || result < -kLargestErrno) return result;
  errno = static_cast<int>(-result);
  return -1;
}

long pass_on(long number, const CallArguments& arguments) {
  const auto [a, b, c, d, e, f] = arguments;
  if (next_syscall == nullptr || next_prctl == nullptr) return raw_call(number, arguments);
  const long result = number == SYS_prctl ? next_prctl.load()(static_cast<int>(a), b, c, d, e)
                                          : next_syscall.load()(number, a, b, c, d, e, f);
  return result == -1 ? -errno : result;
}

[[gnu::noinline]] long call_through_server(long number, CallArguments arguments) {
  const Api& serving = *kymo_api_v1();
  const ProgramCall call{number, arguments, pass_on};
  return with_errno(serving.size > kFirstApiBytes ? serving.system_call(call) : call());
}

}  // namespace

long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_seccomp || number == SYS_unshare || number == SYS_setns || number == SYS_capset ||
      number == SYS_mlockall || (number == SYS_prctl && static_cast<int>(a) == PR_SET_SECCOMP)) [[unlikely]]
    return call_through_server(number, {a, b, c, d, e, f});
  const auto next = next_syscall.load(std::memory_order_relaxed);
  return next != nullptr ? next(number, a, b, c, d, e, f) : with_errno(raw_call(number, {a, b, c, d, e, f}));
}

int wrap_prctl(int option, long a, long b, long c, long d) {
  if (option == PR_SET_SECCOMP) return static_cast<int>(call_through_server(SYS_prctl, {option, a, b, c, d}));
  const auto next = next_prctl.load(std::memory_order_relaxed);
  return next != nullptr ? next(option, a, b, c, d)
                         : static_cast<int>(with_errno(raw_call(SYS_prctl, {option, a, b, c, d})));
}

int wrap_unshare(int flags) {
  return static_cast<int>(call_through_server(SYS_unshare, {flags}));
}

int wrap_setns(int descriptor, int type) {
  return static_cast<int>(call_through_server(SYS_setns, {descriptor, type}));
}

int wrap_capset(void* header, const void* data) {
  return static_cast<int>(
      call_through_server(SYS_capset, {reinterpret_cast<long>(header), reinterpret_cast<long>(data)}));
}

int wrap_mlockall(int flags) {
  return static_cast<int>(call_through_server(SYS_mlockall, {flags}));
}

#endif
