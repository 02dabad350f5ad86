#pragma once

#include <memory>

#include "client/record/observe/timer_rings.hpp"
#include "client/symbols/native/module.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

struct WatchPlan {
  ObserveOptions observe_options;
  bool samples_only_without_kymo = false;
  bool ignores_kymo = false;  // the program's own is off, or cannot be reached
  bool has_scheduling = true;
  bool has_system = false;  // other processes and interrupts too
  bool is_live = false;     // someone is looking
  SymbolPlaces places;
  bool is_traced = false;  // under --locks or --memory
  int refusal = 0;         // from `try_perf_events`
  // Where perf events are refused, one of these: the rings of a program that samples itself, or why it cannot, as the
  // end of a sentence.
  RingSource timer_rings;
  std::string why_no_timer;
};

/// Returns 0 if this process may use perf events, or else an errno. The first perf event of a machine is slow, so this
/// is also a warm-up.
int try_perf_events();

/// Observes a program and its descendants from outside, on a thread of its own, and sends that as a server sends its
/// stream. It ends when it is asked to through the socket, or, unless the program was launched, when that has ended.
class Watcher {
 public:
  /// It takes over the socket.
  Watcher(WatchPlan plan, int socket);
  ~Watcher();

  /// With `is_launched`, the process has not yet done its exec, and is watched from that on.
  void attach(int pid, bool is_launched);
  void start();
  /// A server has connected. Any thread may call this.
  void note_server();

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace kymo::record
