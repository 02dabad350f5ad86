// Sampling where perf events are refused, or may not see the kernel: each thread gets a signal from a timer that counts
// its own CPU time.
//
// Stopping a thread with ptrace would cut its system calls short. The program must not notice, which decides both the
// signal and the clock.
//
// The signal is number 33, which glibc and musl keep for themselves. Through the C library a program can neither block
// it, wait for it nor handle it. So it is never left pending, to cut a later ppoll short or to turn up in a signalfd,
// and every signal that the program can use stays as it was. The C library's own handler is called for all signals of
// that number but the timers'.
//
// The clock must never raise the signal while the thread is in a system call; see `harmless_clock`.
#pragma once

#include <ucontext.h>

#include "common/base/time.hpp"

namespace kymo::sources::cpu_timers {

constexpr int kSignal = 33;

/// What the timers count, from least to most.
enum class Clock : uint32_t {
  none,
  user,   // time in user mode
  total,  // also time in the kernel, which goes to the code that entered the kernel
};

/// Returns the most inclusive clock whose signal cannot interrupt a system call on this kernel.
///
/// With CONFIG_POSIX_CPU_TIMERS_TASK_WORK, the kernel raises the signal on the way back to user mode. The exceptions
/// are io_uring_enter and KVM_RUN, which run such work in their middle and then return early: `uses_io_uring` stands
/// for both. Older kernels raise the signal from the tick, wherever the thread is. Then only user time is safe, which
/// grows at the ticks that find the thread in user mode, except on cores that run without a tick.
Clock harmless_clock(bool uses_io_uring);

/// Whether the process has mapped the rings of io_uring, or a virtual processor of KVM.
bool uses_io_uring(int pid);

/// Called in the signal handler, with all signals blocked. The kernel checks the timers only at its ticks, so `weight`
/// may be several periods. `is_in_kernel` says that the tick found the thread in the kernel, which `context` had
/// entered.
using OnSample = void (*)(const ucontext_t& context, Nanos weight, bool is_in_kernel);

/// Installs the handler, which then stays for good. No thread has a timer yet. Returns false on failure.
bool start(Clock clock, Nanos period, OnSample on_sample);
/// glibc replaces the handler when it creates the process's first thread. This puts it back.
void restore_handler();

// Any thread may call these, also in a signal handler.
/// Gives a thread its timer. Does nothing beyond 4,096 threads at once, or when the kernel refuses.
void add_thread(int thread);
void remove_thread(int thread);
/// Moves all timers to that clock, if they count more. With `none` they are deleted.
void limit_to(Clock clock);
[[nodiscard]] Clock clock();

/// For a forked child, which has none of its parent's timers.
void forget_threads();

}  // namespace kymo::sources::cpu_timers
