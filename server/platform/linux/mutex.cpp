#include "server/platform/mutex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "server/platform/features.hpp"
#include "server/platform/sanitizer.hpp"

namespace kymo::server {
namespace {

/// No thread has this id.
constexpr uint32_t kNoThread = FUTEX_TID_MASK;

/// A thread of the program caches its id only while it holds a lock: a child of vfork shares its variables.
uint32_t calling_thread() {
  static constinit thread_local uint32_t id __attribute__((tls_model("initial-exec"))) = 0;
  if (server_thread_id != 0) return static_cast<uint32_t>(server_thread_id);
  if (Mutex::held == 0) id = may_use(Feature::recording) ? static_cast<uint32_t>(syscall(SYS_gettid)) : kNoThread;
  return id;
}

bool call_kernel(std::atomic<uint32_t>& word, int operation) {
  const int error = errno;
  const bool is_done = syscall(SYS_futex, &word, operation, 0, nullptr, nullptr, 0) == 0;
  errno = error;
  return is_done;
}

/// Takes the lock with FUTEX_LOCK_PI. Returns false where the kernel or a seccomp filter does not allow it.
bool wait_in_kernel(std::atomic<uint32_t>& word) {
  // The holder will then have to call the kernel too, so every thread must be allowed to.
  constexpr Features kNeeded = set_of(Feature::recording) | set_of(Feature::priority_inheritance);
  return ((forbidden_in_program | forbidden_in_server) & kNeeded) == 0 && call_kernel(word, FUTEX_LOCK_PI_PRIVATE);
}

void nap(std::atomic<uint32_t>& word) {
  const int error = errno;
  const timespec length{0, 50'000};
  if (const uint32_t seen = word; seen != 0 && may_use(Feature::recording))
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, &length, nullptr, 0);
  errno = error;
}

void release(std::atomic<uint32_t>& word) {
  uint32_t without_waiters = word.load(std::memory_order_relaxed) & FUTEX_TID_MASK;
  // In a forked child the kernel refuses, since the word names the parent's thread. Nobody waits there.
  if (!word.compare_exchange_strong(without_waiters, 0) && !call_kernel(word, FUTEX_UNLOCK_PI_PRIVATE)) word = 0;
}

}  // namespace

bool Mutex::try_take(uint32_t thread) {
  uint32_t free = 0;
  return holder_.load(std::memory_order_relaxed) == 0 && holder_.compare_exchange_strong(free, thread);
}

void Mutex::lock() {
  // The kernel hands the lock to a sleeper, and all others then queue behind it. Most holds are shorter than that.
  constexpr int kSpins = 2000;
  const uint32_t thread = calling_thread();
  ++held;
  for (int spins = 0; !try_take(thread); ++spins) {
    if (spins < kSpins) continue;
    if (wait_in_kernel(holder_)) break;
    nap(holder_);
    spins = kSpins;
  }
  announce_acquire(this);
}

bool Mutex::try_lock() {
  if (!try_take(calling_thread())) return false;
  ++held;
  announce_acquire(this);
  return true;
}

void Mutex::unlock() {
  announce_release(this);
  release(holder_);
  --held;
}

void PriorityBoost::boost(int worker) {
  // To the kernel, the worker now holds a lock that the caller wants.
  if (uint32_t unfinished = 0; worker > 0 && worker_.compare_exchange_strong(unfinished, static_cast<uint32_t>(worker)))
    wait_in_kernel(worker_);
}

void PriorityBoost::restore() {
  if (uint32_t unlent = 0; !worker_.compare_exchange_strong(unlent, kNoThread)) release(worker_);
}

}  // namespace kymo::server
