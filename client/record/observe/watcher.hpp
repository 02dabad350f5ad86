// The watcher, which observes a launched program, or one that is joined by pid, from the client.
//
// From outside, a program needs no Kymo in it, keeps its descriptors to itself, and can be unwound with DWARF.
// Otherwise the server observes its own process, since it has the past and works from another machine.
#pragma once

#include <memory>

#include "client/record/observe/timer_rings.hpp"
#include "client/symbols/native/module.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

struct WatchPlan {
  ObserveOptions observe_options;
  bool samples_only_without_kymo = false;
  bool ignores_kymo = false;  // the program's own server is off, or cannot be reached
  bool has_scheduling = true;
  bool has_system = false;  // other processes and interrupts too
  bool is_live = false;     // a live view shows the data
  SymbolSearchPaths search_paths;
  bool is_traced = false;  // under --locks or --memory
  int refusal = 0;         // from `try_perf_events`
  // Where perf events are refused, one of these is set: the rings of a program that samples itself, or the reason why
  // it cannot, as the end of a sentence.
  RingSource timer_rings;
  std::string why_no_timer;
};

/// Returns 0 if this process may use perf events, or else an errno. The first perf event of a machine is slow, so this
/// is also a warm-up.
int try_perf_events();

/// Observes a program and its descendants on a thread of its own, and sends the observations as a stream, as a server
/// does. It stops when asked to through the socket. For a program that was not launched, it also stops when the program
/// ends.
class Watcher {
 public:
  /// Takes ownership of the socket.
  Watcher(WatchPlan plan, int socket);
  ~Watcher();

  /// With `is_launched`, the process has not yet called exec, and is observed from its exec on.
  void attach(int pid, bool is_launched);
  void start();
  /// A server has connected. Any thread may call this.
  void note_server();

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace kymo::record
