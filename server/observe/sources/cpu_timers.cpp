#include "server/observe/sources/cpu_timers.hpp"

#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "common/format/rendezvous.hpp"
#include "server/observe/sources/cores.hpp"
#include "server/observe/sources/procfs.hpp"

// The field's documented name, which musl has and glibc 2.36 lacks.
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

#if defined(__x86_64__)
// A handler returns here. Unwinders recognise a signal frame by exactly these instructions, when no unwind table covers
// the byte before them.
extern "C" [[gnu::visibility("hidden")]] void kymo_return_from_signal();
__asm__(
    ".pushsection .text\n"
    "nop\n"
    ".globl kymo_return_from_signal\n"
    ".hidden kymo_return_from_signal\n"
    "kymo_return_from_signal:\n"
    "movq $15, %rax\n"
    "syscall\n"
    ".popsection");
#endif

namespace kymo::sources::cpu_timers {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

/// The kernel's `struct sigaction`, on x86-64 and AArch64. The C library's sigaction refuses this signal.
struct Action {
  Handler handler = nullptr;
  uint64_t flags = 0;
  void (*restorer)() = nullptr;
  uint64_t mask = 0;
};

/// A thread's id in the upper half, and the kernel's number for its timer in the lower. 0 is a free slot.
using Slot = std::atomic<uint64_t>;

struct State {
  std::atomic<Clock> clock;
  std::atomic<Nanos> period;
  std::atomic<OnSample> on_sample;
  std::atomic<Handler> replaced_handler;
  std::atomic<uint32_t> used_slots;  // no slot from this index on has ever been taken
  std::array<Slot, 4096> slots;
  std::array<std::atomic<Nanos>, 4096> user_times;  // at each timer's last signal, by the low bits of its number
};

constinit State state{};

bool set_action(const Action* action, Action* old) {
  return syscall(SYS_rt_sigaction, kSignal, action, old, sizeof(Action::mask)) == 0;
}

/// As opposed to SIG_DFL and SIG_IGN, which are 0 and 1.
bool is_function(Handler handler) {
  return reinterpret_cast<uintptr_t>(handler) > 1;
}

/// The kernel's encoding of a thread's clocks: CPUCLOCK_VIRT or CPUCLOCK_SCHED, with CPUCLOCK_PERTHREAD_MASK. Thread 0
/// is the caller.
clockid_t clock_id_of(int thread, Clock clock) {
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | (clock == Clock::user ? 1U : 2U) | 4U);
}

/// Whether the thread is returning from a system call.
bool follows_system_call([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  // The instruction leaves the return address and the flags in these two registers.
  const greg_t* registers = context.uc_mcontext.gregs;
  return registers[REG_RCX] == registers[REG_RIP] && registers[REG_R11] == registers[REG_EFL];
#else
  return false;
#endif
}

/// A tick in user code adds to the thread's user time. That also tells of page faults, but only while every tick gives
/// a signal.
bool was_tick_in_kernel(const ucontext_t& context, int timer) {
  if (state.clock != Clock::total) return false;
  const Nanos user_time = read_clock(clock_id_of(0, Clock::user));
  const Nanos before = state.user_times[static_cast<unsigned>(timer) % state.user_times.size()].exchange(user_time);
  return user_time == before || user_time == 0 || follows_system_call(context);
}

void handle(int number, siginfo_t* info, void* context) {
  const int error = errno;
  const Handler replaced = state.replaced_handler;
  if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &state) {
    const auto& interrupted = *static_cast<ucontext_t*>(context);
    if (state.clock != Clock::none)
      state.on_sample.load()(interrupted, state.period * (Nanos{1} + info->si_overrun),
                             was_tick_in_kernel(interrupted, info->si_timerid));
  } else if (is_function(replaced)) {
    replaced(number, info, context);
  } else if (replaced == nullptr) {
    const Action fatal;
    set_action(&fatal, nullptr);
    syscall(SYS_tgkill, getpid(), gettid(), kSignal);
  }
  errno = error;
}

bool install_over(Handler replaced) {
  Action action{handle, SA_SIGINFO | SA_RESTART | SA_ONSTACK, nullptr, UINT64_MAX};
#if defined(__x86_64__)
  constexpr uint64_t kHasRestorer = 0x04000000;
  action.flags |= kHasRestorer;
  action.restorer = kymo_return_from_signal;
#endif
  state.replaced_handler = replaced;
  return set_action(&action, nullptr);
}

/// Starts a timer on a thread's CPU clock. Returns the value for its Slot, or 0 on failure.
uint64_t create_timer(int thread, Clock clock) {
  if (clock == Clock::none) return 0;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kSignal;
  event.sigev_value.sival_ptr = &state;
  event.sigev_notify_thread_id = thread;
  int id = -1;
  if (syscall(SYS_timer_create, clock_id_of(thread, clock), &event, &id) != 0) return 0;
  // Every expiry is at an odd nanosecond. One that fell exactly on a tick's worth of user time would be raised at the
  // following tick, which may be in a system call.
  const Nanos period = state.period;
  const itimerspec times{to_timespec(period), to_timespec(period | 1)};
  syscall(SYS_timer_settime, id, 0, &times, nullptr);
  return static_cast<uint64_t>(thread) << 32U | static_cast<uint32_t>(id);
}

void delete_timer(uint64_t timer) {
  if (timer != 0) syscall(SYS_timer_delete, static_cast<int>(timer));
}

int thread_of(uint64_t timer) {
  return static_cast<int>(timer >> 32U);
}

std::span<Slot> used_slots() {
  return std::span(state.slots).first(state.used_slots);
}

/// Replaces the slot's timer with one on the present clock.
void renew(Slot& slot) {
  for (uint64_t old = slot; old != 0; old = slot) {
    const Clock clock = state.clock;
    const uint64_t renewed = create_timer(thread_of(old), clock);
    const bool has_replaced = slot.compare_exchange_strong(old, renewed);
    delete_timer(has_replaced ? old : renewed);
    if (has_replaced && state.clock == clock) return;
  }
}

bool has_timer_task_work() {
#if defined(__x86_64__)
  constexpr std::pair<uint64_t, uint64_t> kFirstKernel{5, 9};
#else
  constexpr std::pair<uint64_t, uint64_t> kFirstKernel{6, 1};
#endif
  utsname system{};
  uname(&system);
  std::string_view major = system.release;
  std::string_view minor = major;
  minor.remove_prefix(std::min(minor.find('.') + 1, minor.size()));
  return std::pair(take_number(major), take_number(minor)) >= kFirstKernel;
}

}  // namespace

Clock harmless_clock([[maybe_unused]] bool uses_io_uring) {
#if defined(__x86_64__) || defined(__aarch64__)
  if (!uses_io_uring && has_timer_task_work()) return Clock::total;
  char tickless[64];
  if (parse_core_list(read_small_file("/sys/devices/system/cpu/nohz_full", tickless, sizeof tickless)).none())
    return Clock::user;
#endif
  return Clock::none;
}

bool uses_io_uring(int pid) {
  bool found = false;
  visit_lines(process_path(pid, "maps"), [&](std::string_view line) {
    found |= line.ends_with("anon_inode:[io_uring]") || line.find("anon_inode:kvm-vcpu") != std::string_view::npos;
  });
  return found;
}

bool start(Clock clock, Nanos period, OnSample on_sample) {
  Action present;
  if (clock == Clock::none || !set_action(nullptr, &present)) return false;
  // Once installed, the handler may be behind that of another copy of this code, which passes signals on to it.
  if (state.on_sample.exchange(on_sample) == nullptr && !install_over(present.handler)) return false;
  state.period = period / 2 * 2;
  state.clock = clock;
  return true;
}

void restore_handler() {
  Action present;
  if (state.clock == Clock::none || !set_action(nullptr, &present) || present.handler == handle) return;
  const Handler replaced = state.replaced_handler;
  if (!is_function(replaced) || present.handler == replaced) install_over(present.handler);
}

void add_thread(int thread) {
  const Clock clock = state.clock;
  const uint64_t timer = create_timer(thread, clock);
  if (timer == 0) return;
  for (uint32_t index = 0; index < state.slots.size(); ++index) {
    for (uint32_t used = state.used_slots; used <= index && !state.used_slots.compare_exchange_weak(used, index + 1);) {
    }
    uint64_t free = 0;
    if (state.slots[index] != 0 || !state.slots[index].compare_exchange_strong(free, timer)) continue;
    if (state.clock != clock) renew(state.slots[index]);
    return;
  }
  delete_timer(timer);
}

void remove_thread(int thread) {
  for (Slot& slot : used_slots()) {
    for (uint64_t timer = slot; thread_of(timer) == thread;) {
      if (slot.compare_exchange_strong(timer, 0)) return delete_timer(timer);
    }
  }
}

void limit_to(Clock clock) {
  Clock present = state.clock;
  do {
    if (present <= clock) return;
  } while (!state.clock.compare_exchange_weak(present, clock));
  for (Slot& slot : used_slots()) renew(slot);
}

Clock clock() {
  return state.clock;
}

void forget_threads() {
  for (Slot& slot : used_slots()) slot = 0;
}

}  // namespace kymo::sources::cpu_timers
