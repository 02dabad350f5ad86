#include "server/platform/system.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <cerrno>

// ThreadSanitizer's functions, where the program has it.
extern "C" {
[[gnu::weak]] void AnnotateIgnoreReadsBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreReadsEnd(const char* file, int line);
[[gnu::weak]] void thread_sanitizer_init() __asm__("__tsan_init");
}

namespace kymo::server {

bool has_thread_sanitizer() {
  return &thread_sanitizer_init != nullptr;
}

void hide_from_thread_sanitizer([[maybe_unused]] bool is_hidden) {
#if !defined(__SANITIZE_THREAD__)
  // Despite their names, these cover writes too.
  if (has_thread_sanitizer() && &AnnotateIgnoreReadsBegin != nullptr)
    (is_hidden ? AnnotateIgnoreReadsBegin : AnnotateIgnoreReadsEnd)("", 0);
#endif
}

#if defined(__x86_64__)

bool can_evict_from_caches() {
  constexpr unsigned kFeatureLeaf = 7;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid_count(kFeatureLeaf, 0, &unused, &features, &unused, &unused) != 0 &&
         (features & bit_CLFLUSHOPT) != 0;
}

void evict_from_caches(Bytes memory) {
  constexpr size_t kCacheLine = 64;
  for (size_t offset = 0; offset < memory.size(); offset += kCacheLine)
    __asm__ volatile("clflushopt %0" : : "m"(memory[offset]));
}

#else

bool can_evict_from_caches() {
  return false;
}

void evict_from_caches(Bytes /*memory*/) {}

#endif

void Notifier::send() {
  ++count_;
  if (sleepers_ != 0) syscall(SYS_futex, &count_, FUTEX_WAKE_PRIVATE, INT32_MAX, nullptr, nullptr, 0);
}

void Notifier::sleep(uint32_t seen, Nanos deadline) {
  const int error = errno;
  const timespec time_limit = to_timespec(std::clamp<Nanos>(deadline - now(), 0, kSecond));
  ++sleepers_;
  syscall(SYS_futex, &count_, FUTEX_WAIT_PRIVATE, seen, &time_limit, nullptr, 0);
  --sleepers_;
  errno = error;
}

SignalGuard::SignalGuard() : errno_(errno) {
  sigset_t deferred;
  sigfillset(&deferred);
  // The kernel kills a process that has one of these blocked when it is due.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&deferred, fault);
  if (has_blocked_signals_) pthread_sigmask(SIG_BLOCK, &deferred, &signals_);
  // An asynchronous cancellation that is on its way would ignore the cancel state, so the type is set too.
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &cancel_type_);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

SignalGuard::~SignalGuard() {
  pthread_setcancelstate(cancel_state_, nullptr);
  pthread_setcanceltype(cancel_type_, nullptr);
  errno = errno_;
  if (has_blocked_signals_) pthread_sigmask(SIG_SETMASK, &signals_, nullptr);
}

WriteSignalGuard::WriteSignalGuard() {
  if (may_use(Feature::warnings)) sigpending(&were_pending_);
}

WriteSignalGuard::~WriteSignalGuard() {
  if (!may_use(Feature::warnings)) return;
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (sigismember(&were_pending_, signal) == 1) continue;
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, signal);
    const timespec at_once{};
    sigtimedwait(&raised, nullptr, &at_once);
  }
}

}  // namespace kymo::server
