// libkymo-sampler.so tells the launcher what perf events cannot: each thread's start routine, and each process's
// command line, even if they have ended before the launcher looks. It also samples the program's time in the kernel
// where perf events may see only user code, and all of its time where they are refused.
//
// To sample, each thread has a CPU timer. Its signal handler runs on a stack of the library's, and copies the registers
// and the top of the thread's stack into a ring that the launcher has mapped too. The launcher does the unwinding. The
// library starts no thread, keeps no descriptor, never calls malloc, and removes itself from the environment.
#pragma once

#include <ucontext.h>

#include "common/base/bytes.hpp"
#include "server/preload/next_definition.hpp"

namespace kymo::sampler {

using server::Next;

/// Starts sampling the process, unless that has been tried. Another library's constructor may reach a hook first.
void prepare();

/// Whether the library is at work. Once it has stopped, the library makes no further system call of its own: a seccomp
/// filter may have been installed.
bool is_sampling();
/// Both do nothing in a child of vfork.
void stop();
void prepare_for_io_uring();

/// Whether the stack has room for the library's work with files, and for `bytes` more. That of a small thread or of a
/// fiber may not.
bool has_stack_room(size_t bytes);

/// Memory for a thread's signal stack, or empty.
MutableBytes create_signal_stack();
void destroy_signal_stack(MutableBytes stack);
/// Empty if the calling thread has none of the library's.
MutableBytes own_signal_stack();

/// The registers with which a thread is about to enter its start routine.
struct RoutineEntry {
  uintptr_t routine = 0;  // 0 for the main thread
  uintptr_t return_address = 0;
  uintptr_t callers_stack = 0;  // the stack pointer before the call
  uintptr_t callers_frame = 0;
};

/// Starts to sample the calling thread, until it ends. Its stack is mapped for `stack_bytes` below `stack_top`.
void begin_thread(MutableBytes signal_stack, uintptr_t stack_top, size_t stack_bytes, const RoutineEntry& entry = {});

/// Gives the launcher the stack of a thread that a signal is about to kill.
void write_crash(int signal, const ucontext_t& context);

/// Makes a system call without the C library's `syscall`, which is hooked. Sets errno as that does.
long raw_system_call(long number, long first = 0, long second = 0, long third = 0, long fourth = 0, long fifth = 0,
                     long sixth = 0);

}  // namespace kymo::sampler
