// Threads: their ids, names and scheduling, and hooks on their ends. The server's own threads start with ordinary
// scheduling, whatever the policy and affinity of the thread that starts them.
#pragma once

#include <array>

#include "common/base/time.hpp"
#include "server/platform/native.hpp"

namespace kymo::server {

/// Notes the cores, the policy and the nice value that the process has before it sets any for single threads.
/// Only the first call does so.
void note_process_scheduling();
/// The number of cores that `note_process_scheduling` found.
unsigned process_cores();

/// The system's id for the calling thread.
int current_thread_id();
bool is_main_thread();
/// Whether this process still has a thread with that id. Needs Feature::wakeup.
bool thread_exists(int thread);

/// Whether the calling thread has a real-time or deadline policy.
bool is_real_time();
/// The calling thread's name; empty where a seccomp filter forbids asking.
std::array<char, 16> thread_name();
/// Names the calling thread, unless a seccomp filter forbids that.
void set_thread_name(const char* name);

/// Sleeps on one of the server's own threads. Any other thread has to use `nap`.
void sleep_for(Nanos length);

/// Calls `work` at the first call with this flag. Concurrent callers wait until that has returned.
void run_once(NativeOnceFlag& flag, void (*work)());

/// Has a function called as a thread ends. It converts to false until `create` has succeeded.
class ThreadKey {
 public:
  void create(void (*destructor)(void* value));
  /// Has the destructor called with `value` when the calling thread ends. A destructor that sets a value is called
  /// again, after those of other keys.
  void set(void* value) const;
  explicit operator bool() const { return is_created_; }

 private:
  NativeThreadKey key_{};
  bool is_created_ = false;
};

/// Whether the user may have so few threads that one of the server's could be the one that the program lacks.
bool are_threads_scarce();

/// A thread that has every signal blocked, and the scheduling that `note_process_scheduling` found, but never a
/// real-time policy.
class BackgroundThread {
 public:
  /// The usual stack takes megabytes of address space, and is only for a thread that runs the program's code.
  enum class Stack { small, usual };

  /// Returns 0 or an errno.
  int start(void (*body)(void*), void* argument, Stack stack = Stack::small);
  void join() const;
  void detach() const;

  /// The kernel's id for the thread, or 0 if the thread ended at once.
  [[nodiscard]] int id() const { return id_; }

 private:
  int create(Stack stack);

  NativeThread handle_{};
  int id_ = 0;
  void (*body_)(void*) = nullptr;
  void* argument_ = nullptr;
};

}  // namespace kymo::server
