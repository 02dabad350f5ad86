#pragma once

#include <atomic>

namespace kymo::server {

/// Lets threads of the program wake the server's thread, even from a signal handler. They share no descriptor with it,
/// so the bell is a signal that Linux has no use for, sent to that thread alone, which has it blocked and polls for it.
class Wakeup {
 public:
  /// It costs a system call only when the server's thread is asleep.
  void signal();
  /// For a ring that must not be missed: a program that ignores every signal discards one that is on its way.
  void force_signal() const;

  // For the server's thread: it says that it will sleep, looks for work once more, polls, and then answers.
  bool open();
  void close();
  void expect() { asleep_ = true; }
  void acknowledge(bool was_signalled);
  /// A seccomp filter forbids ringing, so the thread has to look for work by itself.
  [[nodiscard]] bool is_forbidden() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
  std::atomic<int> thread_ = 0;
  std::atomic<bool> asleep_ = false;
};

}  // namespace kymo::server
