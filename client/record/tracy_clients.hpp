// The programs with Tracy's client that one recording takes in: those at the user's addresses, and those among a
// launched program's processes.
#pragma once

#include <list>
#include <mutex>

#include "client/record/network/network.hpp"
#include "client/record/tracy/bridge.hpp"

namespace kymo::record {

class TracyClients {
 public:
  /// For one of the target's Tracy addresses.
  Status expect_address(const Target& target, const std::string& given);
  /// Returns the variables that a launched program needs if its file has Tracy's client, so that it can be reached and
  /// waits for that.
  std::vector<std::string> prepare_launch(const Target& target);
  void note_launch(int pid);
  /// Any thread may call this, for each thread of the launched processes that gets a name.
  void note_thread(int pid, std::string_view name);

  /// Starts the bridges that are due. Returns a socket for each, which the caller must close before this is destroyed.
  Network::Bridges start_bridges();

 private:
  void expect_process(int pid, bool has_started);

  std::mutex mutex_;
  tracy::LocalClock clock_;
  uint16_t port_ = 0;
  bool is_in_file_ = false;
  std::set<std::pair<int, uint64_t>> processes_;  // pids, with the times at which they started
  std::vector<tracy::Bridge::Plan> due_;
  std::list<tracy::Bridge> bridges_;
};

}  // namespace kymo::record
