// A thread that talks to one program with Tracy's client, and looks like a Kymo server to the other end of a socket.
#pragma once

#include <thread>

#include "client/record/tracy/local_client.hpp"
#include "client/record/tracy/system_items.hpp"

namespace kymo::record::tracy {

class Bridge {
 public:
  /// Either an address that the user gave, or a process that Kymo has launched.
  struct Plan {
    std::string title;  // stands for the program in messages
    HostAndPort address;
    SystemChoice system;

    int pid = 0;
    uint16_t port = 0;         // on which the process was told to listen, or 0
    bool has_started = false;  // the client's thread has been seen, so it is a fault if the process does not listen
    LocalClock clock;
  };

  /// The thread ends soon after the other end of `socket` has been closed.
  Bridge(Plan plan, File socket);
  ~Bridge() { thread_.join(); }
  Bridge(const Bridge&) = delete;
  Bridge& operator=(const Bridge&) = delete;

 private:
  std::thread thread_;
};

}  // namespace kymo::record::tracy
