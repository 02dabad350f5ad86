#include "server/timer_sampler.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "server/sources/procfs.hpp"

namespace kymo::server {
namespace {

// The handler stays once it is there, since a signal may be on its way.
constinit std::atomic<Sightings*> handlers_sightings = nullptr;

struct FrameLink {
  uint64_t outer;
  uint64_t address;
};

FrameLink innermost([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return {static_cast<uint64_t>(context.uc_mcontext.gregs[REG_RBP]),
          static_cast<uint64_t>(context.uc_mcontext.gregs[REG_RIP])};
#elif defined(__aarch64__)
  return {context.uc_mcontext.regs[29], context.uc_mcontext.pc};
#else
  return {};
#endif
}

void take_sample(int /*signal*/, siginfo_t* info, void* context) {
  Sightings* sightings = handlers_sightings.load();
  if (sightings == nullptr || info->si_code != SI_TIMER) return;
  const int error = errno;
  FrameLink link = innermost(*static_cast<ucontext_t*>(context));
  std::array<uint64_t, Sightings::kMostAddresses> addresses{link.address};
  size_t count = 1;
  const pid_t pid = getpid();
  // Code without frame pointers leaves anything in that register, so the kernel does the reading.
  for (uint64_t inner = 0; count < addresses.size() && link.outer > inner; addresses[count++] = link.address - 1) {
    const iovec to{&link, sizeof link};
    const iovec from{reinterpret_cast<void*>(inner = link.outer), sizeof link};
    if (process_vm_readv(pid, &to, 1, &from, 1, 0) != sizeof link || link.address <= 1) break;
  }
  sightings->add({.kind = Observed::sample,
                  .time = now(),
                  .pid = static_cast<uint32_t>(pid),
                  .thread = static_cast<uint32_t>(gettid()),
                  .number = Nanos{info->si_value.sival_int} * (1 + info->si_overrun),
                  .addresses = {addresses.data(), count}});
  errno = error;
}

/// The kernel's number for a timer, or -1.
int start_timer(int thread, Nanos period) {
  constexpr unsigned kThreadsCpuTime = 6;  // as pthread_getcpuclockid makes it
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event.sigev_value.sival_int = static_cast<int>(period);
  event._sigev_un._tid = thread;
  int id = -1;
  const itimerspec times{to_timespec(period), to_timespec(period)};
  if (syscall(SYS_timer_create, static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | kThreadsCpuTime), &event,
              &id) == 0)
    syscall(SYS_timer_settime, id, 0, &times, nullptr);
  return id;
}

}  // namespace

bool TimerSampler::start(Sightings& sightings, Nanos period) {
  struct sigaction action {};
  sigaction(SIGPROF, nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_sigaction != take_sample) return false;
  handlers_sightings = &sightings;
  action.sa_sigaction = take_sample;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  if (sigaction(SIGPROF, &action, nullptr) != 0) return false;
  period_ = period;
  return true;
}

void TimerSampler::follow_threads(Observe observe) {
  const pid_t pid = getpid();
  sources::visit_numbers("/proc/self/task", [&](int thread) {
    Timer* known =
        std::find_if(timers_.begin(), timers_.end(), [&](const Timer& timer) { return timer.thread == thread; });
    if (known != timers_.end()) {
      known->is_alive = true;
    } else if (thread != gettid() && timers_.push({thread, -1, true})) {
      sources::observe_thread(pid, thread, 0, now(), observe);
      timers_.end()[-1].id = start_timer(thread, period_);
    }
  });
  size_t kept = 0;
  for (const Timer& timer : timers_) {
    if (timer.is_alive) {
      timers_[kept++] = {timer.thread, timer.id, false};
    } else {
      syscall(SYS_timer_delete, timer.id);
      observe({Observed::died, now(), static_cast<uint32_t>(pid), static_cast<uint32_t>(timer.thread)});
    }
  }
  timers_.shorten(kept);
}

void TimerSampler::stop() {
  for (const Timer& timer : timers_) syscall(SYS_timer_delete, timer.id);
  timers_.shorten(0);
  period_ = 0;
}

}  // namespace kymo::server
