// Starts the server's threads with ordinary scheduling, whatever the policy and affinity of the thread that starts
// them.
#pragma once

#include <pthread.h>

#include <array>

namespace kymo::server {

/// Notes the cores, the policy and the nice value that the process has before it sets any for single threads.
/// Only the first call does so.
void note_process_scheduling();
/// The number of cores that `note_process_scheduling` found.
unsigned process_cores();

/// Whether the calling thread has a real-time or deadline policy.
bool is_real_time();
/// The calling thread's name; empty where a seccomp filter forbids asking.
std::array<char, 16> thread_name();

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
  void join() const { pthread_join(handle_, nullptr); }
  void detach() const { pthread_detach(handle_); }

  /// The kernel's id for the thread, or 0 if the thread ended at once.
  [[nodiscard]] int id() const { return id_; }

 private:
  int create(Stack stack);

  pthread_t handle_{};
  int id_ = 0;
  void (*body_)(void*) = nullptr;
  void* argument_ = nullptr;
};

}  // namespace kymo::server
