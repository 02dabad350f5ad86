// TCP helpers for tests. They use only the loopback interface.
#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "client/capture/storage/file.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::test {

/// Connects to the port of an address such as 127.0.0.1:7000. The file is not open if the connection is refused.
File connect_to(const std::string& address);

/// Binds a socket to a free port, and stores its address in `address`.
File bind_to_loopback(std::string& address);
File listen_on_loopback(std::string& address);

/// All that the peer sends until it closes the connection. It throws if that takes long.
std::string read_to_end(const File& socket);

/// Forwards one connection at a time to a server, as a tunnel does, and breaks the connection on demand.
class Relay {
 public:
  explicit Relay(std::string server);
  ~Relay();
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  std::string address;
  std::atomic<uint64_t> most_bytes = UINT64_MAX;  // from the server, on one connection
  std::atomic<bool> is_down = false;
  std::atomic<int> connections = 0;
  std::atomic<int> refusals = 0;  // connections refused while the relay was down

 private:
  void pass_on(const File& client);

  std::string server_;
  File listener_;
  std::atomic<bool> is_over_ = false;
  std::thread thread_;
};

}  // namespace kymo::test
