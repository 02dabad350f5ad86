// Gives each new thread its timer and its signal stack, and hides that stack from the program.
#include "server/preload/sampler/thread_hooks.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>

#include <csignal>
#include <new>

#include "server/observe/sources/cpu_timers.hpp"
#include "server/preload/sampler/sampler.hpp"

namespace kymo::sampler {
namespace {

constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next_pthread_create("pthread_create");
constinit Next<int(thrd_t*, thrd_start_t, void*)> next_thrd_create("thrd_create");
constinit std::atomic<bool> has_threads = false;

/// What a new thread needs. It lies at the bottom of the thread's signal stack.
template <typename Result>
struct Start {
  Result (*routine)(void*);
  void* argument;
  MutableBytes signal_stack;
  size_t stack_bytes;
};

/// Kept out of line, so that `run_thread` has no variables, and ends with a jump.
template <typename Result>
[[gnu::noinline]] void begin(const Start<Result>& start, void* return_address, void* callers_stack,
                             void* callers_frame) {
  // glibc puts a thread's descriptor at the top of its stack, with its thread-local variables below that. The frames of
  // its own function that starts threads lie just above this one.
  constexpr size_t kOuterFrameBytes = 1024;
  constexpr size_t kDescriptorBytes = 4096;
  const auto descriptor = static_cast<uintptr_t>(pthread_self());
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const bool is_as_expected = descriptor > frame && descriptor - frame + kDescriptorBytes < start.stack_bytes;
  const uintptr_t top = std::min(descriptor, frame + kOuterFrameBytes);
  begin_thread(start.signal_stack, top, is_as_expected ? start.stack_bytes - kDescriptorBytes - (descriptor - top) : 0,
               {reinterpret_cast<uintptr_t>(start.routine), reinterpret_cast<uintptr_t>(return_address),
                reinterpret_cast<uintptr_t>(callers_stack), reinterpret_cast<uintptr_t>(callers_frame)});
}

/// A new thread's start routine. It ends in a tail call, and so leaves no frame of its own in the thread's samples.
template <typename Result>
Result run_thread(void* data) {
  const auto& start = *static_cast<Start<Result>*>(data);
  Result (*const routine)(void*) = start.routine;
  void* const argument = start.argument;
  begin(start, __builtin_return_address(0), __builtin_dwarf_cfa(), *static_cast<void**>(__builtin_frame_address(0)));
  return routine(argument);
}

size_t stack_bytes_of(const pthread_attr_t* attributes) {
  pthread_attr_t usual;
  pthread_attr_init(&usual);
  size_t bytes = 0;
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &usual, &bytes);
  pthread_attr_destroy(&usual);
  return bytes;
}

/// `create` takes a routine and its argument, and returns 0 for success.
template <typename Result, typename Create>
int create_thread(const pthread_attr_t* attributes, Result (*routine)(void*), void* argument, Create create) {
  prepare();
  has_threads = true;
  const MutableBytes stack = is_sampling() ? create_signal_stack() : MutableBytes();
  int error = 1;
  if (!stack.empty()) {
    error = create(run_thread<Result>,
                   new (stack.data()) Start<Result>{routine, argument, stack, stack_bytes_of(attributes)});
    if (error != 0) destroy_signal_stack(stack);
  }
  // The thread may fit in the limit on address space without that stack.
  if (error != 0) error = create(routine, argument);
  sources::cpu_timers::restore_handler();
  return error;
}

}  // namespace

bool has_created_threads() {
  return has_threads;
}

}  // namespace kymo::sampler

using namespace kymo::sampler;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

KYMO_HOOK int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                             void* argument) noexcept {
  return create_thread(attributes, routine, argument, [&](void* (*start)(void*), void* given) {
    return next_pthread_create.find()(thread, attributes, start, given);
  });
}

KYMO_HOOK int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  static_assert(thrd_success == 0);
  return create_thread(nullptr, routine, argument,
                       [&](thrd_start_t start, void* given) { return next_thrd_create.find()(thread, start, given); });
}

/// While the program has a signal stack of its own, samples are taken on that one.
KYMO_HOOK int sigaltstack(const stack_t* wanted, stack_t* previous) noexcept {
  const kymo::MutableBytes own = own_signal_stack();
  const stack_t replacement{own.data(), 0, own.size()};
  const stack_t* chosen = wanted != nullptr && wanted->ss_flags == SS_DISABLE && !own.empty() ? &replacement : wanted;
  if (raw_system_call(SYS_sigaltstack, reinterpret_cast<long>(chosen), reinterpret_cast<long>(previous)) != 0)
    return -1;
  if (previous != nullptr && !own.empty() && previous->ss_sp == own.data()) *previous = {nullptr, SS_DISABLE, 0};
  return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
