#pragma once

#include <map>
#include <string>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::record {

/// Names other processes' sockets from the tables in /proc/PID/net. A connection is named by its server's end, so that
/// all connections to one service have one name.
class SocketNames {
 public:
  /// "TCP to 10.0.0.1:5432", "TCP on 0.0.0.0:80" or "socket /run/app.sock". `link` is the descriptor's path in /proc.
  std::string name_of(int thread, const char* link, uint64_t inode);

 private:
  void read_internet_table(int thread, const std::string& protocol);
  void read_unix_table(int thread);

  std::map<uint64_t, std::string> names_;       // by inode
  std::map<std::string, Nanos> next_readings_;  // by protocol
};

}  // namespace kymo::record
