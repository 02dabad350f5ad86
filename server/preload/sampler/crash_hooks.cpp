#include "server/preload/sampler/crash_hooks.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "server/preload/sampler/sampler.hpp"

namespace kymo::sampler {
namespace {

using Action = struct sigaction;

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

constinit Next<int(int, const Action*, Action*)> next_sigaction("sigaction");
constinit Next<sighandler_t(int, sighandler_t)> next_signal("signal");
constinit std::atomic<bool> is_catching = false;

// A handler may be the first to call a hook, and may not call dlsym.
[[gnu::constructor]] void find_signal_functions() {
  next_sigaction.find();
  next_signal.find();
}

/// The kernel has restored the default action. The same signal is delivered again as this returns, so a core dump has
/// the fault's own address and cause.
void on_crash(int signal, siginfo_t* info, void* context) {
  write_crash(signal, *static_cast<const ucontext_t*>(context));
  if (raw_system_call(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, reinterpret_cast<long>(info)) != 0)
    raise(signal);
}

void catch_crash(int signal) {
  if (!is_catching || std::ranges::count(kCrashSignals, signal) == 0) return;
  Action action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  sigfillset(&action.sa_mask);
  next_sigaction.find()(signal, &action, nullptr);
}

Action action_of(int signal) {
  Action action{};
  next_sigaction.find()(signal, nullptr, &action);
  return action;
}

}  // namespace

void catch_crashes() {
  is_catching = true;
  for (const int signal : kCrashSignals) {
    if (action_of(signal).sa_handler == SIG_DFL) catch_crash(signal);
  }
}

void stop_catching_crashes() {
  if (!is_catching.exchange(false)) return;
  for (const int signal : kCrashSignals) {
    if (action_of(signal).sa_sigaction == on_crash) next_signal.find()(signal, SIG_DFL);
  }
}

}  // namespace kymo::sampler

using namespace kymo::sampler;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

KYMO_HOOK int sigaction(int signal, const Action* wanted, Action* previous) noexcept {
  const bool restores_default = wanted != nullptr && wanted->sa_handler == SIG_DFL;
  if (next_sigaction.find()(signal, wanted, previous) != 0) return -1;
  if (previous != nullptr && previous->sa_sigaction == on_crash) *previous = {};
  if (restores_default) catch_crash(signal);
  return 0;
}

KYMO_HOOK sighandler_t signal(int number, sighandler_t wanted) noexcept {
  const sighandler_t previous = next_signal.find()(number, wanted);
  if (previous != SIG_ERR && wanted == SIG_DFL) catch_crash(number);
  return reinterpret_cast<uintptr_t>(previous) == reinterpret_cast<uintptr_t>(on_crash) ? SIG_DFL : previous;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
