// Wakes the server's thread from its poll.
#pragma once

#include <atomic>

namespace kymo::server {

/// Lets threads of the program wake the server's thread, even from a signal handler. They share no descriptor with it,
/// so they send SIGSTKFLT, which Linux has no use for, to that thread alone. The thread has it blocked, and polls a
/// signalfd.
class Wakeup {
 public:
  /// Wakes the server's thread. It costs a system call only when that thread is asleep.
  void signal();
  /// Always sends the signal, for a wakeup that must not be missed: a program that ignores every signal discards one
  /// that is pending.
  void force_signal() const;

  // For the server's thread: it calls `expect`, checks for work once more, polls, and then calls `acknowledge`.
  bool open();
  void close();
  void expect() { asleep_ = true; }
  void acknowledge(bool was_signalled);
  /// Whether a seccomp filter forbids the signal, so that the thread has to poll for work by itself.
  [[nodiscard]] bool is_forbidden() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
  std::atomic<int> thread_ = 0;
  std::atomic<bool> asleep_ = false;
};

}  // namespace kymo::server
