// Stops or limits the timers before the program does something that would make them harmful.
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "server/observe/sources/cpu_timers.hpp"
#include "server/platform/linux/raw_call.hpp"
#include "server/preload/sampler/crash_hooks.hpp"
#include "server/preload/sampler/sampler.hpp"

namespace kymo::sampler {
namespace {

using Arguments = std::array<long, 6>;

/// A filter may kill the program for a timer's system calls, or for the return from a handler. Libraries test for
/// seccomp with calls that must fail, which have no filter or have flags.
bool installs_filter(long number, const Arguments& arguments) {
  const auto first = static_cast<int>(arguments[0]);
  const auto second = static_cast<int>(arguments[1]);
  if (number == SYS_prctl && first == PR_SET_SECCOMP) return second == SECCOMP_MODE_STRICT || arguments[2] != 0;
  if (number != SYS_seccomp) return false;
  return first == SECCOMP_SET_MODE_STRICT ? second == 0 : first == SECCOMP_SET_MODE_FILTER && arguments[2] != 0;
}

/// As sandboxes do before exec, when they give every signal its default action. That of the timers' signal is fatal.
bool resets_signal(long number, const Arguments& arguments) {
  return number == SYS_rt_sigaction && static_cast<int>(arguments[0]) == sources::cpu_timers::kSignal &&
         arguments[1] != 0 && *reinterpret_cast<const uintptr_t*>(arguments[1]) == 0;
}

// Another library may hook these too. Before they have been looked up, dlsym may not be safe: an allocator that is
// starting can be the caller.
long (*next_syscall)(long, ...) = nullptr;
int (*next_prctl)(int, ...) = nullptr;

[[gnu::constructor]] void find_next_functions() {
  next_syscall = Next<long(long, ...)>("syscall").find();
  next_prctl = Next<int(int, ...)>("prctl").find();
}

long pass_on(long number, const Arguments& arguments) {
  constexpr long kIoUringSetup = 425;  // on both processors; older headers lack it
  if (installs_filter(number, arguments)) stop_catching_crashes();
  if (installs_filter(number, arguments) || resets_signal(number, arguments)) stop();
  if (number == kIoUringSetup) prepare_for_io_uring();
  const auto [first, second, third, fourth, fifth, sixth] = arguments;
  if (number == SYS_prctl && next_prctl != nullptr)
    return next_prctl(static_cast<int>(first), second, third, fourth, fifth);
  if (next_syscall != nullptr) return next_syscall(number, first, second, third, fourth, fifth, sixth);
  return raw_system_call(number, first, second, third, fourth, fifth, sixth);
}

}  // namespace

long raw_system_call(long number, long first, long second, long third, long fourth, long fifth, long sixth) {
  const long result = server::raw_call(number, {first, second, third, fourth, fifth, sixth});
  constexpr long kMostErrors = 4095;
  if (result >= 0 || result < -kMostErrors) return result;
  errno = static_cast<int>(-result);
  return -1;
}

}  // namespace kymo::sampler

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

KYMO_HOOK long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  kymo::sampler::Arguments arguments{};
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  return kymo::sampler::pass_on(number, arguments);
}

KYMO_HOOK int prctl(int option, ...) noexcept {
  va_list list;
  va_start(list, option);
  const kymo::sampler::Arguments arguments{option, va_arg(list, long), va_arg(list, long), va_arg(list, long),
                                           va_arg(list, long)};
  va_end(list);
  return static_cast<int>(kymo::sampler::pass_on(SYS_prctl, arguments));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
