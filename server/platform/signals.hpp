// Keeps the program's signal handlers and the server's code from disturbing each other.
#pragma once

#include "server/platform/features.hpp"
#include "server/platform/native.hpp"

namespace kymo::server {

/// Held by any call from the program that may take a lock or reach the system. It keeps errno, and defers thread
/// cancellation and signals: a handler might record, call exit or jump away.
class SignalGuard {
 public:
  SignalGuard();
  ~SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;

 private:
  int errno_;
  bool has_blocked_signals_ = may_use(Feature::recording);
  int cancel_state_ = 0;
  int cancel_type_ = 0;
  NativeSignalSet signals_;
};

/// Use this within a SignalGuard. A write that fails raises SIGPIPE or SIGXFSZ, which would kill the program once its
/// signals are unblocked. This guard discards those that were raised meanwhile.
class WriteSignalGuard {
 public:
  WriteSignalGuard();
  ~WriteSignalGuard();
  WriteSignalGuard(const WriteSignalGuard&) = delete;
  WriteSignalGuard& operator=(const WriteSignalGuard&) = delete;

 private:
  NativeSignalSet were_pending_{};
};

/// Blocks every signal for the rest of the calling thread's life.
void block_signals_for_good();

}  // namespace kymo::server
