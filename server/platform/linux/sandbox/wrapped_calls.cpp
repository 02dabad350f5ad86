// Stands in for the few functions of the C library whose result Kymo's presence would change, or which change what Kymo
// may do: syscall, prctl, unshare, setns, capset and mlockall. The preloaded libraries have a copy too, since libkymo
// comes after the C library there.
//
// The exported definitions are weak, so a program may have its own.
#include "server/platform/linux/sandbox/wrapped_calls.hpp"

#include <dlfcn.h>
#include <linux/prctl.h>
#include <sys/syscall.h>

#include "server/api/api.hpp"
#include "server/platform/linux/linkage.hpp"
#include "server/platform/linux/raw_call.hpp"
#include "server/platform/sandbox.hpp"

#if defined(__x86_64__) || defined(__aarch64__)

// A static program has no other definitions, and should not get the loader for this.
#pragma weak dlopen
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

/// The definitions that calls go on to. Another library may stand in for these two as well.
struct Definitions {
  std::atomic<decltype(&wrap_syscall)> syscall = nullptr;
  std::atomic<decltype(&wrap_prctl)> prctl = nullptr;

  void find(void* handle) {
    const int error = errno;
    syscall = reinterpret_cast<decltype(&wrap_syscall)>(dlsym(handle, "syscall"));
    prctl = reinterpret_cast<decltype(&wrap_prctl)>(dlsym(handle, "prctl"));
    if (syscall == nullptr || prctl == nullptr) dlerror();  // or the program would take that for its own failure
    errno = error;
  }
};

constinit Definitions next_definitions;   // for the exported wrappers
constinit Definitions first_definitions;  // for those that `bind_wrapped_calls` has put in front of all others

bool has_loader() {
  return &dlsym != nullptr && &dlerror != nullptr;
}

/// The look-up is not left to the first call, which may come from inside an allocator that the loader would call again.
__attribute__((constructor(101))) void find_next_definitions() {
  if (has_loader()) next_definitions.find(RTLD_NEXT);
}

long with_errno(long result) {
  constexpr long kLargestErrno = 4095;
  if (result >= 0 || result < -kLargestErrno) return result;
  errno = static_cast<int>(-result);
  return -1;
}

template <Definitions& Next>
struct Wrappers {
  static long pass_on(long number, const CallArguments& arguments) {
    const auto [a, b, c, d, e, f] = arguments;
    if (Next.syscall == nullptr || Next.prctl == nullptr) return raw_call(number, arguments);
    const long result = number == SYS_prctl ? Next.prctl.load()(static_cast<int>(a), b, c, d, e)
                                            : Next.syscall.load()(number, a, b, c, d, e, f);
    return result == -1 ? -errno : result;
  }

  [[gnu::noinline]] static long call_through_server(long number, CallArguments arguments) {
    const Api& serving = *kymo_api_v1();
    const ProgramCall call{number, arguments, pass_on};
    return with_errno(serving.size > kFirstApiBytes ? serving.system_call(call) : call());
  }

  static long syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_seccomp || number == SYS_unshare || number == SYS_setns || number == SYS_capset ||
        number == SYS_mlockall || (number == SYS_prctl && static_cast<int>(a) == PR_SET_SECCOMP)) [[unlikely]]
      return call_through_server(number, {a, b, c, d, e, f});
    const auto next = Next.syscall.load(std::memory_order_relaxed);
    return next != nullptr ? next(number, a, b, c, d, e, f) : with_errno(raw_call(number, {a, b, c, d, e, f}));
  }

  static int prctl(int option, long a, long b, long c, long d) {
    if (option == PR_SET_SECCOMP) return static_cast<int>(call_through_server(SYS_prctl, {option, a, b, c, d}));
    const auto next = Next.prctl.load(std::memory_order_relaxed);
    return next != nullptr ? next(option, a, b, c, d)
                           : static_cast<int>(with_errno(raw_call(SYS_prctl, {option, a, b, c, d})));
  }

  static int unshare(int flags) { return static_cast<int>(call_through_server(SYS_unshare, {flags})); }

  static int setns(int descriptor, int type) {
    return static_cast<int>(call_through_server(SYS_setns, {descriptor, type}));
  }

  static int capset(void* header, const void* data) {
    return static_cast<int>(
        call_through_server(SYS_capset, {reinterpret_cast<long>(header), reinterpret_cast<long>(data)}));
  }

  static int mlockall(int flags) { return static_cast<int>(call_through_server(SYS_mlockall, {flags})); }
};

using Exported = Wrappers<next_definitions>;
using Bound = Wrappers<first_definitions>;

}  // namespace

void kymo::server::bind_wrapped_calls() {
  // A module that is opened with RTLD_DEEPBIND finds its own definitions first, so the program's handle is asked.
  void* program = has_loader() && &dlopen != nullptr ? dlopen(nullptr, RTLD_LAZY) : nullptr;
  if (program == nullptr) return;
  const auto redirection = [&](const char* name, auto* hook) {
    void* found = dlsym(program, name);
    if (found == nullptr) dlerror();
    return Redirection{reinterpret_cast<uintptr_t>(found), reinterpret_cast<uintptr_t>(hook)};
  };
  const std::array redirections{redirection("capset", Bound::capset),   redirection("mlockall", Bound::mlockall),
                                redirection("prctl", Bound::prctl),     redirection("setns", Bound::setns),
                                redirection("syscall", Bound::syscall), redirection("unshare", Bound::unshare)};
  // No library but Kymo's has a reason to wrap all of these, so any that is the C library's shows that it comes first.
  const auto is_in_c_library = [](const Redirection& each) {
    const std::optional<LinkedModule> module = LinkedModule::containing(each.function);
    return module && module->find_function("__libc_start_main") != 0;
  };
  if (std::ranges::none_of(redirections, is_in_c_library)) return;
  first_definitions.find(program);
  // If the system refuses to let the tables be changed, the calls stay as they were.
  if (redirect_exports(redirections)) rebind_imports(redirections);
}

long kymo::server::call_wrapped(long number, long a, long b, long c, long d, long e, long f) {
  return Exported::syscall(number, a, b, c, d, e, f);
}

long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  return Exported::syscall(number, a, b, c, d, e, f);
}

int wrap_prctl(int option, long a, long b, long c, long d) {
  return Exported::prctl(option, a, b, c, d);
}

int wrap_unshare(int flags) {
  return Exported::unshare(flags);
}

int wrap_setns(int descriptor, int type) {
  return Exported::setns(descriptor, type);
}

int wrap_capset(void* header, const void* data) {
  return Exported::capset(header, data);
}

int wrap_mlockall(int flags) {
  return Exported::mlockall(flags);
}

#else

void kymo::server::bind_wrapped_calls() {}

#endif
