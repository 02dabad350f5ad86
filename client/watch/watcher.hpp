#pragma once

#include <memory>

#include "client/symbols/module.hpp"
#include "common/observation.hpp"

namespace kymo {

struct WatchPlan {
  Wishes wishes;
  bool samples_only_without_kymo = false;
  bool ignores_kymo = false;  // the program's own is off, or cannot be reached
  bool has_scheduling = true;
  bool has_system = false;  // other processes and interrupts too
  bool is_live = false;     // someone is looking
  SymbolPlaces places;
};

/// Observes a program and its descendants from outside, on a thread of its own, and sends that as a server sends its
/// stream. It ends when it is asked to through the socket, or, unless the program was launched, when that has ended.
class Watcher {
 public:
  /// It takes over the socket.
  Watcher(WatchPlan plan, int socket);
  ~Watcher();

  /// False where perf events are refused. A launched program must then note its cores itself.
  [[nodiscard]] bool sees_switches() const;
  /// With `is_launched`, the process has not yet done its exec, and is watched from that on.
  void attach(int pid, bool is_launched);
  void start();
  /// A server has connected. Any thread may call this.
  void note_server();

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace kymo
