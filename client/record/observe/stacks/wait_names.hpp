#pragma once

#include "client/record/observe/stacks/blocked_thread.hpp"
#include "client/record/observe/stacks/socket_names.hpp"

namespace kymo::record {

/// Says what a blocked thread waits for: the system call, and its file, pipe or socket.
class WaitNames {
 public:
  /// The text of a `waiting` observation, such as "read /etc/hosts".
  std::string describe(int thread, const BlockedThread& blocked);

 private:
  std::string name_of_descriptor(int thread, int descriptor);
  std::string name_of_descriptors(int thread, const std::vector<int>& descriptors);

  SocketNames sockets_;
};

}  // namespace kymo::record
