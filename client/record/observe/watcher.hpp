// The watcher, which observes a launched program, or one that is joined by pid, from the client.
//
// From outside, a program needs no Kymo in it, keeps its descriptors to itself, and can be unwound with DWARF.
// Otherwise the server observes its own process, since it has the past and works from another machine.
#pragma once

#include <memory>

#include "client/record/observe/watch_plan.hpp"

namespace kymo::record {

/// Observes some processes and their descendants on a thread of its own, and sends the observations as a stream, as a
/// server does. It stops when asked to through the socket, or after `stop_with_program`.
class Watcher {
 public:
  /// Takes ownership of the socket.
  Watcher(WatchPlan plan, int socket);
  ~Watcher();

  /// With `is_launched`, the process has not yet called exec, and is observed from its exec on.
  void attach(const std::vector<int>& pids, bool is_launched);
  void start();
  // Any thread may call these.
  /// A server has connected.
  void note_server();
  /// Stops once all processes have ended, apart from those that the plan lists as served.
  void stop_with_program();
  /// The first few processes that `stop_with_program` is waiting for, as "name (pid 12)". Not yet safe to print.
  [[nodiscard]] std::vector<std::string> survivors() const;

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace kymo::record
