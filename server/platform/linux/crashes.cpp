#include "server/platform/crashes.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "server/platform/call_stacks.hpp"
#include "server/transport/service.hpp"

namespace kymo::server {
namespace {

constexpr Nanos kCrashTimeout = 5 * kSecond;
/// The size of a signal stack. The program's own handlers may come to run on that stack too.
constexpr size_t kSignalStackBytes = size_t{256} << 10U;

constexpr std::array kFatalSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

constinit const std::atomic<Service*>* current_service = nullptr;
constinit bool stops_service = false;
constinit bool catches_overflow = false;

void on_crash(int signal, siginfo_t* info, void* context) {
  record_crash(signal, context);
  if (Service* service = *current_service; service != nullptr && stops_service)
    service->stop(Ending::killed, signal, now() + kCrashTimeout);
  std::signal(signal, SIG_DFL);
  // The signal is raised again, and delivered as this handler returns, so a core dump shows the fault's own address and
  // cause.
  if (info == nullptr || syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info) != 0) raise(signal);
}

}  // namespace

void catch_crashes(const std::atomic<Service*>& service, bool sends_events) {
  stops_service = sends_events;
  if (!may_use(Feature::crash_handlers) || std::exchange(current_service, &service) != nullptr) return;
  for (const int signal : kFatalSignals) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigfillset(&action.sa_mask);
    sigaction(signal, &action, nullptr);
    catches_overflow |= signal == SIGSEGV;
  }
}

void stop_catching_crashes() {
  if (current_service == nullptr || !may_use(Feature::crash_handlers)) return;
  catches_overflow = false;
  for (const int signal : kFatalSignals) {
    if (struct sigaction action{}; sigaction(signal, nullptr, &action) == 0 && action.sa_sigaction == on_crash)
      std::signal(signal, SIG_DFL);
  }
}

void* add_signal_stack() {
  stack_t stack{};
  if (!catches_overflow || sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return nullptr;
  stack = {.ss_sp = map_memory(kSignalStackBytes), .ss_size = kSignalStackBytes};
  if (stack.ss_sp != nullptr) sigaltstack(&stack, nullptr);
  return stack.ss_sp;
}

void drop_signal_stack(void* stack) {
  if (stack == nullptr || !may_use(Feature::crash_handlers)) return;
  stack_t current{};
  sigaltstack(nullptr, &current);
  const stack_t none{.ss_flags = SS_DISABLE};
  if (current.ss_sp != stack || sigaltstack(&none, nullptr) == 0) unmap_memory(stack, kSignalStackBytes);
}

}  // namespace kymo::server
