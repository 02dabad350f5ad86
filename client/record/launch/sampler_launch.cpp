#include "client/record/launch/sampler_launch.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>

#include "client/capture/model/text.hpp"
#include "client/record/launch/launch_listener.hpp"
#include "client/record/launch/preload.hpp"
#include "client/record/observe/kernel/seccomp_trial.hpp"
#include "server/observe/sources/cores.hpp"
#include "server/observe/sources/launcher_socket.hpp"
#include "server/observe/sources/refusal.hpp"

namespace kymo::record {
namespace {

namespace timers = sources::cpu_timers;

/// Tries the system calls that the sampler library makes, and that a program might not. Errors are ignored: the
/// question is only whether a seccomp filter kills the process.
void make_system_calls() {
  const int file = memfd_create("kymo-samples", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  static_cast<void>(ftruncate(file, 0) + fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK));
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  const msghdr nothing{};
  sendmsg(ends[0], &nothing, MSG_NOSIGNAL);
  sources::connect_to_launcher("kymo-trial:", file);
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  const iovec bytes{name.data(), 1};
  process_vm_readv(getpid(), &bytes, 1, &bytes, 1, 0);
  getxattr("/", "security.capability", nullptr, 0);
  sigaltstack(nullptr, nullptr);
  timers::start(timers::Clock::user, kSecond, [](const ucontext_t&, Nanos, bool) {});
  read_clock(CLOCK_THREAD_CPUTIME_ID);
  static_cast<void>(getppid());
  timers::add_thread(gettid());
  timers::remove_thread(gettid());
}

}  // namespace

Result<SamplerLaunch> prepare_sampler(const Target& target, Nanos period, sources::TimerSamples samples) {
  if (!target.may_preload) return Error{"--no-preload was given"};
  const timers::Clock clock = timers::harmless_clock(false);
  const timers::Clock needed = samples == sources::TimerSamples::all         ? timers::Clock::user
                               : samples == sources::TimerSamples::in_kernel ? timers::Clock::total
                                                                             : timers::Clock::none;
  if (clock < needed) return Error{"on this kernel, a timer could cut the program's system calls short"};
  if (const std::string obstacle = obstacle_to_sampler(target); !obstacle.empty()) return Error{obstacle};
  Result<std::string> library = find_library("libkymo-sampler.so");
  if (!library.ok()) return Error{"libkymo-sampler.so is needed, but " + library.error().message};
  if (library->find_first_of(": ") != std::string::npos)
    return Error{"the loader cannot preload a path with a colon or a space: " + printable(*library)};
  if (!survives_seccomp([] { make_system_calls(); }))
    return Error{"a seccomp filter would kill the program for using a timer"};

  const auto launch_listener = std::make_shared<LaunchListener>();
  Result<std::string> address = launch_listener->open();
  if (!address.ok()) return address.error();
  const auto admit = [launch_listener](Callback<uint32_t, int> take) {
    std::vector<Caller> callers;
    // A process that is refused is not sampled, and its CPU time is counted as [unsampled].
    static_cast<void>(launch_listener->callers().admit(callers));
    for (const Caller& caller : callers) take(static_cast<uint32_t>(caller.pid), caller.mapping.descriptor());
  };
  // The ring is drained 50 times a second, and counts towards the program's limits on address space and locked memory.
  const size_t ring_bytes =
      std::clamp(std::bit_floor(sources::online_cores().count()) << 18U, size_t{1} << 19U, size_t{2} << 20U);
  const std::string preloaded = variable_of(target, "LD_PRELOAD");
  return SamplerLaunch{{"LD_PRELOAD=" + preloaded + (preloaded.empty() ? "" : ":") + *library,
                        fmt::format("{}{} {} {} {} {} {} {}", sources::kSamplerEntry, period, static_cast<int>(clock),
                                    static_cast<int>(timers::harmless_clock(true)), sources::count_seccomp_filters(),
                                    ring_bytes, static_cast<int>(samples), *address)},
                       {samples, launch_listener->callers().descriptor(), admit}};
}

}  // namespace kymo::record
